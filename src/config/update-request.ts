import type { Config } from './config.js';
import { parseOptions } from './loaded.js';
import { resolveLoads } from './data-files.js';
import type { Update } from '../sparql/algebra.js';
import { parseUpdate } from '../sparql/syntax/parse.js';

export interface UpdateOrigin {
  /** The file's name, for the positions in error messages. */
  readonly file: string;
  /** Where LOAD finds files. */
  readonly folder: string;
}

/** A local user's SPARQL Update request as the engine takes it. It reads files, so it is not for the network. */
export async function readUpdate(
  text: string,
  config: Config,
  { file, folder }: UpdateOrigin,
): Promise<Update[]> {
  return resolveLoads(parseUpdate(text, parseOptions(config, file)), folder);
}
