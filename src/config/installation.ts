/** The program as it is now on disk, which after an upgrade is not the one that runs. */
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';

export interface Manifest {
  readonly version: string;
  readonly description: string;
}

const MANIFEST = new URL('../../package.json', import.meta.url);
/** Only a checkout has it. It lists a hash of each source file that was built. */
const BUILD_RECORD = new URL('../.tsbuildinfo', import.meta.url);

export const readManifest = () => JSON.parse(readFileSync(MANIFEST, 'utf8')) as Manifest;

/** Differs after an upgrade, a removal, or a build from other sources. */
export function installedBuild(): string {
  const hash = createHash('sha256');
  for (const file of [MANIFEST, BUILD_RECORD]) {
    try {
      hash.update(readFileSync(file));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    }
  }
  return hash.digest('hex');
}
