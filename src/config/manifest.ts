import { readFileSync } from 'node:fs';

export interface Manifest {
  readonly version: string;
  readonly description: string;
}

/** Of the program as it is now on disk, which after an upgrade is not the one that runs. */
export function readManifest(): Manifest {
  return JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8')) as Manifest;
}
