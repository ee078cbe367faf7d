/**
 * The format `json-ld`, with remote contexts off. The parser is asynchronous, and on some documents far worse than
 * linear. So it runs in a thread that the caller waits for: messages keep their order, and one that takes too much
 * time or memory costs only that thread.
 */
import { MessageChannel, receiveMessageOnPort, Worker, type MessagePort } from 'node:worker_threads';
import { fromRdfjsQuad } from '../rdf/rdfjs.js';
import { reject, rejectOverLimit, type DecodeContext, type Decoded, type Format } from './format.js';
import { checkJsonSize } from './json-text.js';
import type { ParseAnswer, ParseRequest, ThreadData } from './json-ld-thread.js';
import { MOST_EXPANSION } from './rdf-message.js';

/** A thread can run only built code. This path leads to it from dist/, and also from src/, which tests import. */
const THREAD_FILE = new URL('../../dist/formats/json-ld-thread.js', import.meta.url);
const START_TIMEOUT = 60_000;
const HEAP_MB = 96;

class ParserThread {
  readonly #signal = new Int32Array(new SharedArrayBuffer(4));
  readonly #port: MessagePort;
  readonly #worker: Worker;

  constructor() {
    const { port1, port2 } = new MessageChannel();
    this.#port = port1;
    this.#worker = new Worker(THREAD_FILE, {
      execArgv: [],
      workerData: { port: port2, signal: this.#signal } satisfies ThreadData,
      transferList: [port2],
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
    });
    // A thread that has died gives no answer, which is how the caller learns of it.
    this.#worker.on('error', () => {}).unref();
    Atomics.wait(this.#signal, 0, 0, START_TIMEOUT);
  }

  /** Blocks until the thread answers, and returns `undefined` if it does not within `timeout`. */
  ask(request: ParseRequest, timeout: number): ParseAnswer | undefined {
    Atomics.store(this.#signal, 0, 0);
    this.#port.postMessage(request);
    Atomics.wait(this.#signal, 0, 0, timeout);
    return receiveMessageOnPort(this.#port)?.message as ParseAnswer | undefined;
  }

  stop(): void {
    void this.#worker.terminate();
  }
}

let thread: ParserThread | undefined;

function decode(text: string, { limits }: DecodeContext): Decoded {
  checkJsonSize(text, limits);
  thread ??= new ParserThread();
  const answer = thread.ask(
    { text, values: limits.values, characters: MOST_EXPANSION * limits.message },
    limits.json_ld,
  );
  if (!answer || 'over' in answer) {
    thread.stop();
    thread = undefined;
    rejectOverLimit(
      answer?.over ?? 'json_ld',
      `the JSON-LD ${answer ? 'gives too much' : 'takes too long to read'}`,
      limits,
    );
  }
  if ('error' in answer)
    reject('bad RDF', `it is not JSON-LD that can be read: ${answer.error.slice(0, 300)}`);
  return { quads: answer.quads.map(fromRdfjsQuad) };
}

export const format: Format = { decode };
