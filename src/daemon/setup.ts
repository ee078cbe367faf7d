import { loadFiles } from '../config/load.js';
import type { ConfigOptions } from '../config/read.js';
import { workerSetup } from '../fleet/setup.js';
import { setupOf, type Setup } from '../gateway/setup.js';

/** Reads the files of a gateway, or with a `fleet` key those of a worker. Throws a `Problem` for any fault in them. */
export async function loadSetup(file: string | undefined, options?: ConfigOptions): Promise<Setup> {
  const setup = await setupOf(await loadFiles(file, options));
  return setup.config.fleet ? workerSetup(setup, setup.config.fleet) : setup;
}
