import { appendFileSync, closeSync, fstatSync, openSync, readSync } from 'node:fs';
import type { Log } from '../host/log.js';
import { Problem } from '../model/problem.js';
import { stepLine, type Step } from '../gateway/step.js';

const TAIL = 64 * 1024;

/** Appends steps to a recording, in one write for each turn of the event loop. A disk that fails ends the recording, never the gateway. */
export class Recorder {
  readonly #file: string;
  readonly #log: Log;
  #descriptor: number | undefined;
  #text = '';

  constructor(file: string, log: Log) {
    this.#file = file;
    this.#log = log;
    try {
      this.#descriptor = openSync(file, 'a+');
    } catch (error) {
      throw new Problem(`cannot write the recording: ${(error as Error).message}`);
    }
    this.#text = endOfCrashedRun(this.#descriptor);
    this.#flush();
  }

  readonly record = (step: Step): void => {
    if (this.#descriptor === undefined) return;
    if (this.#text === '') setImmediate(() => this.#flush());
    this.#text += `${stepLine(step)}\n`;
  };

  #flush(): void {
    const text = this.#text;
    this.#text = '';
    try {
      if (text !== '' && this.#descriptor !== undefined) appendFileSync(this.#descriptor, text);
    } catch (error) {
      this.#log.error({ file: this.#file }, `the recording ends here: ${(error as Error).message}`);
      this.close();
    }
  }

  close(): void {
    this.#flush();
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }
}

/** The `stop` that a run which was killed could not write. */
function endOfCrashedRun(descriptor: number): string {
  const { size } = fstatSync(descriptor);
  const tail = Buffer.alloc(Math.min(size, TAIL));
  if (size > 0) readSync(descriptor, tail, 0, tail.length, size - tail.length);
  const text = tail.toString();
  const newline = text === '' || text.endsWith('\n') ? '' : '\n';
  const at = [...text.matchAll(/^\{"at":"([^"]+)"/gm)].at(-1)?.[1];
  if (at === undefined || text.endsWith('"stop":true}\n')) return newline;
  return `${newline}${stepLine({ at: Date.parse(at), stop: true })}\n`;
}
