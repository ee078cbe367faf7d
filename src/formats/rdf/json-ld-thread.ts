/** The entry point of the thread in which `json-ld.ts` parses messages, one at a time. */
import { workerData, type MessagePort } from 'node:worker_threads';
import type * as Rdfjs from '@rdfjs/types';
import { JsonLdParser } from 'jsonld-streaming-parser';
import { BASE_IRI } from './rdf-message.js';

export interface ThreadData {
  readonly port: MessagePort;
  /** The thread sets its one element to 1 when it has started, and after each answer. */
  readonly signal: Int32Array;
}

export interface ParseRequest {
  readonly text: string;
  /** The most quads that the message may give. */
  readonly values: number;
  /** The most characters that all their terms may hold. */
  readonly characters: number;
}

/** `over` names the limit that the message passed. */
export type ParseAnswer = { quads: Rdfjs.Quad[] } | { error: string } | { over: 'values' | 'message' };

const { port, signal } = workerData as ThreadData;

const documentLoader = {
  load: () => Promise.reject(new Error('remote contexts are not fetched; put the context into the message')),
};

function parse({ text, values, characters }: ParseRequest): Promise<ParseAnswer> {
  return new Promise((answer, fail) => {
    // The streaming parser alone would accept some text that is not JSON.
    JSON.parse(text);
    const quads: Rdfjs.Quad[] = [];
    const parser = new JsonLdParser({ baseIRI: BASE_IRI, documentLoader, rdfstar: false });
    parser.on('data', (quad: Rdfjs.Quad) => {
      for (const { value } of [quad.subject, quad.predicate, quad.object, quad.graph])
        characters -= value.length;
      if (characters < 0) answer({ over: 'message' });
      else if (quads.length >= values) answer({ over: 'values' });
      else quads.push(quad);
    });
    parser.on('error', fail).on('end', () => answer({ quads }));
    parser.end(text);
  });
}

function wakeCaller(): void {
  Atomics.store(signal, 0, 1);
  Atomics.notify(signal, 0);
}

port.on('message', (request: ParseRequest) => {
  void parse(request)
    .catch(({ message }: Error) => ({ error: message }))
    .then((answer) => port.postMessage(answer))
    .then(wakeCaller);
});
wakeCaller();
