/** The entry point of the process that `loadInChild` starts. */
import { serialize } from 'node:v8';
import { Problem } from '../model/problem.js';
import type { Reply } from './load-in-child.js';
import { loadFiles } from './load.js';
import { pack } from './parcel.js';

process.on('disconnect', () => process.exit());

async function answer(file: string): Promise<Reply> {
  try {
    return { parcel: pack(await loadFiles(file)) };
  } catch (error) {
    return error instanceof Problem ? { reason: error.reason, at: error.at } : { error };
  }
}

process.send!(serialize(await answer(process.argv[2]!)), () => process.exit());
