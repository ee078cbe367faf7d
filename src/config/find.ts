import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Problem } from '../model/problem.js';
import { SERVICE } from '../model/service.js';

export const FILE_NAME = 'retegate.yaml';
export const SYSTEM_FILE = join(SERVICE.folder, FILE_NAME);

export function defaultConfigFile(): string | undefined {
  return [FILE_NAME, SYSTEM_FILE].find((file) => existsSync(file));
}

/** The file that `-c` names, which may be its folder, or else the default. */
export function findConfigFile(given: string | undefined): string {
  if (given !== undefined)
    return existsSync(given) && statSync(given).isDirectory() ? join(given, FILE_NAME) : given;
  const found = defaultConfigFile();
  if (found) return found;
  throw new Problem(
    `there is no ./${FILE_NAME} and no ${SYSTEM_FILE}; name one with -c, or make one with "retegate init"`,
  );
}
