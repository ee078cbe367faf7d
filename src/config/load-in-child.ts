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
import type { Loaded } from './loaded.js';
import { readManifest } from './manifest.js';
import { unpack, type Parcel } from './parcel.js';

export type Reply =
  { readonly parcel: Parcel } | Pick<Problem, 'reason' | 'at'> | { readonly error: unknown };

/** Names that mean another file to a child, as from `-c <(envsubst < template.yaml)`. */
const OWN_DESCRIPTOR = /^\/(?:dev\/stdin$|dev\/fd\/|proc\/self\/)/;

const RUNNING_VERSION = readManifest().version;

/** The child has ended when this settles. Where there can be none, the files are read here, which only costs memory. */
export async function loadInChild(file: string): Promise<Loaded> {
  refuseOtherVersion();
  const child = OWN_DESCRIPTOR.test(file) ? undefined : await startChild(file).catch(() => undefined);
  if (!child) return (await import('./load.js')).loadFiles(file);
  const reply = await replyOf(child, file);
  if ('reason' in reply) throw new Problem(reply.reason, reply.at);
  if ('error' in reply) throw reply.error;
  return unpack(reply.parcel);
}

/** The child is the program on disk, and what another version compiles may mean something else to this engine. */
function refuseOtherVersion(): void {
  const { version } = readManifest();
  if (version === RUNNING_VERSION) return;
  throw new Problem(
    `retegate ${version} has been installed since this gateway started as ${RUNNING_VERSION}; restart it`,
  );
}

async function startChild(file: string): Promise<ChildProcess> {
  const child = fork(new URL('./child.js', import.meta.url), [file], {
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    serialization: 'advanced',
  });
  await once(child, 'spawn');
  return child;
}

async function replyOf(child: ChildProcess, file: string): Promise<Reply> {
  // It comes as bytes, since a message that Node itself fails to decode is an uncaught exception.
  let bytes: Buffer | undefined;
  child.on('message', (message) => {
    if (Buffer.isBuffer(message)) bytes = message;
  });
  const [printed] = await Promise.all([text(child.stderr!), once(child, 'close')]);
  if (bytes) return deserialize(bytes) as Reply;
  const end = child.signalCode ?? `status ${child.exitCode}`;
  const cause = /^(?:FATAL ERROR|\w*Error)\b.*/m.exec(printed)?.[0] ?? 'memory may be short';
  throw new Error(`the process that reads ${file} ended with ${end}: ${cause}`);
}
