import { setFlagsFromString } from 'node:v8';

/** Whoever has turned V8's optimiser off must not find it on again. */
const NEVER_OPTIMISES = /--(?:jitless|no[-_]?(?:opt|turbofan))\b/.test(
  [...process.execArgv, process.env.NODE_OPTIONS].join(' '),
);

let loading = 0;

/**
 * For the import of a large library by a daemon. Hundreds of files make Node's own loader hot, and V8 optimises it
 * just as its work ends. That gains no time, and leaves up to 5 MB in malloc's arenas for good, so the optimiser waits.
 */
export async function loadCode<Module>(load: () => Promise<Module>): Promise<Module> {
  if (NEVER_OPTIMISES) return load();
  if (loading++ === 0) setFlagsFromString('--no-turbofan');
  try {
    return await load();
  } finally {
    if (--loading === 0) setFlagsFromString('--turbofan');
  }
}
