/**
 * JSON-LD, with remote contexts off. Its parser is asynchronous, and on some documents far worse than linear.
 * So it runs in a thread that the caller waits for: messages keep their order, and one that takes too much time
 * or memory costs only that thread.
 */
import { createRequire } from 'node:module';
import { MessageChannel, receiveMessageOnPort, Worker, type MessagePort } from 'node:worker_threads';
import type * as Rdfjs from '@rdfjs/types';
import { fromRdfjsQuad } from '../rdf/rdfjs.js';
import { reject, rejectOverLimit, type Context, type Decoded, type Format } from './format.js';
import { checkJsonSize } from './json-text.js';
import { BASE_IRI, GROWTH } from './rdf-message.js';

type Answer = { quads: Rdfjs.Quad[] } | { error: string } | { over: 'values' | 'message' };

// Text rather than a file, so that it is found alike from the sources and from the build.
const THREAD = `
const { library, port, signal, baseIRI } = require('node:worker_threads').workerData;
const { JsonLdParser } = require(library);
const wake = () => { Atomics.store(signal, 0, 1); Atomics.notify(signal, 0); };
const documentLoader = {
  load: () => Promise.reject(new Error('remote contexts are not fetched; put the context into the message')),
};
const plain = ({ termType, value, language, datatype }) => ({ termType, value, language, datatype: datatype && plain(datatype) });
const parse = ({ text, values, characters }) => new Promise((answer) => {
  const quads = [];
  const parser = new JsonLdParser({ baseIRI, documentLoader, rdfstar: false });
  parser.on('data', ({ subject, predicate, object, graph }) => {
    characters -= subject.value.length + predicate.value.length + object.value.length + graph.value.length;
    if (characters < 0 || quads.length >= values) return answer({ over: characters < 0 ? 'message' : 'values' });
    quads.push({ subject: plain(subject), predicate: plain(predicate), object: plain(object), graph: plain(graph) });
  });
  parser.on('error', (error) => answer({ error: error.message })).on('end', () => answer({ quads }));
  JSON.parse(text);
  parser.end(text);
});
port.on('message', async (request) => {
  port.postMessage(await parse(request).catch((error) => ({ error: error.message })));
  wake();
});
wake();
`;

const START_TIMEOUT = 60_000;
const HEAP_MB = 96;

class ParserThread {
  readonly #signal = new Int32Array(new SharedArrayBuffer(4));
  readonly #port: MessagePort;
  readonly #worker: Worker;

  constructor() {
    const { port1, port2 } = new MessageChannel();
    const library = createRequire(import.meta.url).resolve('jsonld-streaming-parser');
    this.#port = port1;
    this.#worker = new Worker(THREAD, {
      eval: true,
      execArgv: [],
      workerData: { library, port: port2, signal: this.#signal, baseIRI: BASE_IRI },
      transferList: [port2],
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
    });
    // A thread that has died gives no answer, which is how the caller learns of it.
    this.#worker.on('error', () => {}).unref();
    Atomics.wait(this.#signal, 0, 0, START_TIMEOUT);
  }

  ask(request: object, timeout: number): Answer | undefined {
    Atomics.store(this.#signal, 0, 0);
    this.#port.postMessage(request);
    Atomics.wait(this.#signal, 0, 0, timeout);
    return receiveMessageOnPort(this.#port)?.message as Answer | undefined;
  }

  stop(): void {
    void this.#worker.terminate();
  }
}

let thread: ParserThread | undefined;

function decode(text: string, { limits }: Context): Decoded {
  checkJsonSize(text, limits);
  thread ??= new ParserThread();
  const answer = thread.ask(
    { text, values: limits.values, characters: GROWTH * limits.message },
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
