/**
 * `loadFiles` for a program that goes on running. Node cannot unload a module, and yaml, zod and the parsers of SPARQL
 * and RDF would be two fifths of a daemon's heap, so the files are read by a process that then ends. A thread would
 * leave some 5 MB behind in malloc's arenas.
 */
import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { deserialize } from 'node:v8';
import { Problem } from '../model/problem.js';
import { installedBuild } from './installation.js';
import type { Loaded } from './loaded.js';
import { unpack, type Parcel } from './parcel.js';

export type Reply =
  { readonly parcel: Parcel } | Pick<Problem, 'reason' | 'at'> | { readonly error: unknown };

/** Names that mean another file to a child, as from `-c <(envsubst < template.yaml)`. */
const OWN_DESCRIPTOR = /^\/(?:dev\/fd\/|proc\/self\/)/;
/** The flags of Node's that a child needs too. Others would have it wait for a debugger, or write a profile. */
const SHARED_FLAG = /^--(?:max[-_]old[-_]space[-_]size=|stack[-_]size=|jitless$|preserve-symlinks)/;
/** A terminal and systemd send these to every process of the gateway. What they mean is for the daemon to say. */
const FOR_THE_DAEMON: readonly (string | null)[] = ['SIGINT', 'SIGTERM', 'SIGHUP'];

const RUNNING_BUILD = installedBuild();

/**
 * The child has ended when this settles; `signal` ends it at once, and its reason is thrown. Where there can be no
 * child, the files are read here, which only costs memory.
 */
export async function loadInChild(file: string, signal?: AbortSignal): Promise<Loaded> {
  // The child is the program on disk, and what another build compiles may mean something else to this engine.
  if (installedBuild() !== RUNNING_BUILD)
    throw new Problem('retegate has been upgraded, rebuilt or moved since this gateway started; restart it');
  const child = OWN_DESCRIPTOR.test(file) ? undefined : await startChild(file).catch(() => undefined);
  if (!child) return (await import('./load.js')).loadFiles(file);

  const { bytes, printed } = await outputOf(child, signal);
  signal?.throwIfAborted();
  if (!bytes && FOR_THE_DAEMON.includes(child.signalCode)) return loadInChild(file, signal);
  if (!bytes) throw new Error(`the process that reads ${file} ended with ${causeOf(child, printed)}`);
  const reply = deserialize(bytes) as Reply;
  if ('reason' in reply) throw new Problem(reply.reason, reply.at);
  if ('error' in reply) throw reply.error;
  return unpack(reply.parcel);
}

async function startChild(file: string): Promise<ChildProcess> {
  const child = fork(new URL('./child.js', import.meta.url), [file], {
    // Its peak comes on top of the daemon's memory, so it is to leave little garbage lying.
    execArgv: ['--heap-growing-percent=30', ...process.execArgv.filter((flag) => SHARED_FLAG.test(flag))],
    env: { ...process.env, NODE_OPTIONS: process.env.NODE_OPTIONS?.replace(/(?<!\S)--inspect\S*/g, '') },
    stdio: ['inherit', 'ignore', 'pipe', 'ipc'],
    serialization: 'advanced',
  });
  await once(child, 'spawn');
  return child;
}

async function outputOf(child: ChildProcess, signal: AbortSignal | undefined) {
  // It comes as bytes, since a message that Node itself fails to decode is an uncaught exception.
  let bytes: Buffer | undefined;
  child.on('message', (message) => {
    if (Buffer.isBuffer(message)) bytes = message;
  });
  const kill = () => child.kill('SIGKILL');
  if (signal?.aborted) kill();
  signal?.addEventListener('abort', kill);
  const [printed] = await Promise.all([text(child.stderr!), once(child, 'close')]);
  signal?.removeEventListener('abort', kill);
  return { bytes, printed };
}

function causeOf({ signalCode, exitCode }: ChildProcess, printed: string): string {
  const said = /^(?:FATAL ERROR|\w*Error)\b.*/m.exec(printed)?.[0] ?? printed.trim().split('\n').at(-1);
  const guess = signalCode === 'SIGKILL' ? 'memory may be short' : 'it gave no reason';
  return `${signalCode ?? `status ${exitCode}`}: ${said || guess}`;
}
