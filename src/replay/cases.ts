import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { readText, unreadable } from '../config/text-file.js';
import { isNotice, type DerivedEvent } from '../model/derived-event.js';
import { Problem } from '../model/problem.js';
import type { Setup } from '../gateway/setup.js';
import { compare, type Comparison, type Expectation } from './expectation.js';
import { fileInput } from './input.js';
import { replay } from './player.js';
import { parseObjectLine } from './recording.js';

const EXPECTED = 'expected.ndjson';
const INPUTS = ['input.ndjson', 'input.csv'];

/**
 * The case folders at or under `folder`, in name order. Those that lack a file are included, so that they get an error.
 */
export function findCases(folder: string): string[] {
  let names: string[];
  try {
    names = readdirSync(folder).sort();
  } catch (error) {
    throw existsSync(folder) && statSync(folder).isFile()
      ? new Problem(`${folder} is a file; name the folder of a case, or one that holds cases`)
      : unreadable(folder, error);
  }
  const below = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isDirectory() && !entry.name.startsWith('.') && entry.name !== 'node_modules')
    .map(({ name }) => join(folder, name))
    .sort()
    .flatMap(findCases);
  return [EXPECTED, ...INPUTS].some((name) => names.includes(name)) ? [folder, ...below] : below;
}

/**
 * Throws a `Problem` if the case cannot be run. `load` is given the case's `retegate.yaml`, which is looked for in its
 * folder and then in those above it. `warn` is told what may explain a failure.
 */
export async function runCase(
  folder: string,
  load: (file: string) => Promise<Setup>,
  warn?: (text: string) => void,
): Promise<Comparison> {
  const input = INPUTS.map((name) => join(folder, name)).find((file) => existsSync(file));
  if (!input) throw new Problem(`${folder} has neither ${INPUTS.join(' nor ')}`);
  const expected = readExpected(join(folder, EXPECTED));
  const setup = await load(nearestConfig(folder));
  const readings = expected.some(({ kind }) => kind === 'reading' || kind === 'rejected');
  const batches: DerivedEvent[][] = [];
  for await (const events of replay(setup, fileInput(input, setup.config), { readings, warn }))
    batches.push(events);
  const notices = expected.some(isNotice);
  return compare(
    expected,
    batches.flat().filter((event) => !event.dropped && (notices || !isNotice(event))),
  );
}

function nearestConfig(folder: string): string {
  const files = ['.', '..', '../..', '../../..'].map((up) => join(folder, up, 'retegate.yaml'));
  return files.find((file) => existsSync(file)) ?? files[0]!;
}

function readExpected(file: string): Expectation[] {
  return readText(file)
    .split('\n')
    .flatMap((text, index) => {
      try {
        return text.trim() === '' ? [] : [parseObjectLine(text)];
      } catch (error) {
        throw new Problem((error as Error).message, { file, line: index + 1, column: 1 });
      }
    });
}
