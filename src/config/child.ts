/** The entry point of the process that `loadInChild` starts. */
import { serialize } from 'node:v8';
import { Problem } from '../model/problem.js';
import type { Reply } from './load-in-child.js';

// A terminal and systemd signal every process of the gateway. What that means is for the daemon to say.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => {});
process.on('disconnect', () => process.exit());

async function answer(file: string): Promise<Reply> {
  // Only now, since they take long enough for a signal to come.
  const [{ loadFiles }, { pack }] = await Promise.all([import('./load.js'), import('./parcel.js')]);
  try {
    return { parcel: pack(await loadFiles(file)) };
  } catch (error) {
    return error instanceof Problem ? { reason: error.reason, at: error.at } : { error };
  }
}

process.send!(serialize(await answer(process.argv[2]!)), () => process.exit());
