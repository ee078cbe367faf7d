import { readdirSync, statSync } from 'node:fs';
import { extname, isAbsolute, join, relative } from 'node:path';
import { Problem, type Position } from '../model/problem.js';
import { unreadable } from './text-file.js';

export interface RuleFile {
  readonly path: string;
  readonly holds: 'sparql' | 'alerts';
  readonly namedAt: Position;
}

const HOLDS = new Map<string, RuleFile['holds']>([
  ['.rq', 'sparql'],
  ['.ru', 'sparql'],
  ['.sparql', 'sparql'],
  ['.yaml', 'alerts'],
  ['.yml', 'alerts'],
]);

const holdsOf = (path: string) => HOLDS.get(extname(path).toLowerCase());

/** A path as messages show it: relative if it is near and the configuration's own path is relative, else absolute. */
export function shownPath(path: string, configFile: string): string {
  const near = relative('.', path);
  return isAbsolute(configFile) || near.startsWith('../../') || near === '' ? path : near;
}

/**
 * The files that one entry of `rules:` stands for. In a folder, other endings are passed over, and so are editors'
 * hidden files, the folders within it, and the configuration itself.
 */
export function ruleFiles(path: string, namedAt: Position): RuleFile[] {
  try {
    if (statSync(path).isDirectory()) return filesIn(path, namedAt);
  } catch (error) {
    throw unreadable((error as NodeJS.ErrnoException).path ?? path, error, namedAt);
  }
  const holds = holdsOf(path);
  if (holds) return [{ path, holds, namedAt }];
  throw new Problem(`${path} must end in .rq or .ru for SPARQL, or in .yaml for alerts`, namedAt);
}

function filesIn(folder: string, namedAt: Position): RuleFile[] {
  return readdirSync(folder)
    .filter((name) => !name.startsWith('.'))
    .sort()
    .flatMap((name) => {
      const [path, holds] = [join(folder, name), holdsOf(name)];
      return holds && relative(path, namedAt.file) !== '' && statSync(path).isFile()
        ? [{ path, holds, namedAt }]
        : [];
    });
}
