/**
 * Sets aside a message that has crashed the gateway twice, since its sender would bring it again at every start.
 *
 * To watch a message costs two small writes, so an ordinary one is not watched. Those that are: large messages, and
 * for a while after a crash, those that a sender may have brought before.
 */
import { createHash } from 'node:crypto';
import type { Message, Payload } from '../sources/message.js';
import type { CrashLog } from '../store/crash-log.js';

const CRASHES = 2;
const LARGE = 64 * 1024;
/** How many small messages are watched after a crash. */
const WATCHED_AFTER_CRASH = 1000;

interface Parts {
  readonly crashes: CrashLog;
  commit(): void;
  fault(source: string, text: string): void;
}

export class Quarantine {
  readonly #parts: Parts;
  readonly #reported = new Set<string>();
  #leftToWatch: number;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#leftToWatch = parts.crashes.afterCrash ? WATCHED_AFTER_CRASH : 0;
  }

  /** Calls `handle` with the message, or with a faulty one in its place if it is set aside. */
  pass<Result>(source: string, message: Message, handle: (message: Message) => Result): Result {
    if (!('payload' in message)) return handle(message);
    const { crashes } = this.#parts;
    const large = message.payload.length >= LARGE;
    const mayRepeat = message.redelivered === true || message.retained === true;
    const work = large || (mayRepeat && !crashes.isEmpty) ? nameOf(source, message) : undefined;
    if (work !== undefined && crashes.crashes(work) >= CRASHES)
      return handle(this.#setAside(source, message, work));

    const suspect = large || (work !== undefined && crashes.crashes(work) > 0);
    if (suspect || (mayRepeat && this.#leftToWatch-- > 0)) {
      const watched = work ?? nameOf(source, message);
      crashes.begin(watched);
      const result = handle(message);
      // To store a large message may take more memory than to handle it.
      if (large) this.#parts.commit();
      crashes.end(watched);
      return result;
    }
    try {
      return handle(message);
    } catch (error) {
      crashes.begin(nameOf(source, message));
      throw error;
    }
  }

  #setAside(source: string, message: Message & Payload, work: string): Message {
    const { payload, topic, acknowledge, urgent } = message;
    const what = `a message of ${Buffer.byteLength(payload)} bytes${topic ? ` on ${topic.slice(0, 200)}` : ''}`;
    const detail = `${what} has crashed the gateway twice, and is set aside`;
    if (!this.#reported.has(work)) {
      this.#reported.add(work);
      const file = this.#parts.crashes.setAside(payload);
      const text = `source "${source}": ${detail}${file ? ` as ${file}` : ''}. Restart the gateway to let it in again`;
      this.#parts.fault(source, text);
    }
    return { fault: { reason: 'set aside', detail }, acknowledge, urgent };
  }
}

function nameOf(source: string, { topic, device, payload }: Payload): string {
  const hash = createHash('sha256').update(JSON.stringify([source, topic, device]));
  return hash.update(payload).digest('base64url').slice(0, 22);
}
