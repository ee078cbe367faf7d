import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';

/** Runs a program to its end and gives its stdout. If it fails, the error holds its stderr. */
export function run(command, args, options = {}) {
  const settings = { encoding: 'utf8', stdio: 'pipe', maxBuffer: 2 ** 28, ...options };
  return execFileSync(command, args, { ...settings, env: { ...process.env, ...options.env } });
}

export function writeFile(path, content, mode = 0o644) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode });
}

export const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'retegate');

/** A folder that `make` fills once. One that an interruption left half made is never taken for whole. */
export function cached(name, make) {
  const folder = join(CACHE, name);
  if (existsSync(folder)) return folder;
  const draft = `${folder}.part`;
  rmSync(draft, { recursive: true, force: true });
  mkdirSync(draft, { recursive: true });
  make(draft);
  renameSync(draft, folder);
  return folder;
}
