/** Ztreamy's own form: header lines, an empty line, and `Body-Length` bytes, with nothing between events. */
import { AGGREGATORS, BadEvent, BrokenStream, eventFrom, headersOf, quoted, STANDARD } from './event.js';
import type { EventReader, ZtreamyEvent } from './event.js';

const LONGEST_HEADERS = 65_536;
const LF = 10;

export function writeNative(event: ZtreamyEvent): Buffer {
  const head = headersOf(event).map(([name, value]) => `${name}: ${value}\r\n`);
  const length = `Body-Length: ${event.body.length}\r\n\r\n`;
  return Buffer.concat([Buffer.from(head.join('') + length), event.body]);
}

/** The event that is being read. */
class Draft {
  readonly headers = new Map<string, string>();
  headerBytes = 0;
  repeated: string | undefined;
  /** The bytes so far of the present header line, or of the body. */
  pieces: Buffer[] = [];
  /** How many bytes of the body are still to come. It is unknown until the headers have ended. */
  bodyLeft: number | undefined;
  tooLarge = false;
}

export class NativeReader implements EventReader {
  readonly #limit: () => number;
  #draft = new Draft();

  /** A body longer than `limit` is passed over without being held. */
  constructor(limit: () => number) {
    this.#limit = limit;
  }

  get isBetweenEvents(): boolean {
    return this.#draft.headerBytes === 0;
  }

  *read(chunk: Buffer): Generator<ZtreamyEvent | BadEvent> {
    for (let at = 0; at < chunk.length;) {
      at = this.#draft.bodyLeft === undefined ? this.#readLine(chunk, at) : this.#readBody(chunk, at);
      if (this.#draft.bodyLeft === 0) yield this.#finish();
    }
  }

  *end(): Generator<never> {
    const { headerBytes, bodyLeft } = this.#draft;
    if (bodyLeft !== undefined)
      throw new BrokenStream(`a body is ${bodyLeft} bytes short of its Body-Length`);
    if (headerBytes > 0) throw new BrokenStream('bytes are left after the last event; check its Body-Length');
    yield* [];
  }

  #readLine(chunk: Buffer, at: number): number {
    const draft = this.#draft;
    const end = chunk.indexOf(LF, at) + 1 || chunk.length;
    draft.headerBytes += end - at;
    if (draft.headerBytes > LONGEST_HEADERS)
      throw new BrokenStream(`an event's headers are longer than ${LONGEST_HEADERS} bytes`);
    draft.pieces.push(chunk.subarray(at, end));
    if (chunk[end - 1] !== LF) return end;
    const line = Buffer.concat(draft.pieces.splice(0)).toString();
    if (line === '\n' || line === '\r\n') this.#beginBody();
    else this.#addHeader(line);
    return end;
  }

  #addHeader(line: string): void {
    const draft = this.#draft;
    const colon = line.indexOf(':');
    if (colon < 0 || line.trimEnd().includes('\r'))
      throw new BrokenStream(`${quoted(line.trimEnd())} is no header line`);
    const name = line.slice(0, colon).trim();
    if (STANDARD.has(name) && draft.headers.has(name)) draft.repeated = name;
    draft.headers.set(name, line.slice(colon + 1).trim());
  }

  #beginBody(): void {
    const draft = this.#draft;
    if (draft.headers.size === 0) throw new BrokenStream('an empty line stands where an event should begin');
    if (draft.repeated === 'Body-Length') throw new BrokenStream('an event has Body-Length twice');
    const length = draft.headers.get('Body-Length') ?? '0';
    if (!/^\d{1,15}$/.test(length))
      throw new BrokenStream(`Body-Length is ${quoted(length)}, which is no number`);
    draft.bodyLeft = Number(length);
    draft.tooLarge = draft.bodyLeft > this.#limit();
  }

  #readBody(chunk: Buffer, at: number): number {
    const draft = this.#draft;
    const end = Math.min(chunk.length, at + draft.bodyLeft!);
    if (!draft.tooLarge) draft.pieces.push(chunk.subarray(at, end));
    draft.bodyLeft! -= end - at;
    return end;
  }

  #finish(): ZtreamyEvent | BadEvent {
    const { headers, pieces, repeated, tooLarge } = this.#draft;
    this.#draft = new Draft();
    const id = headers.get('Event-Id');
    if (tooLarge) return new BadEvent(`its body is too large (limits.message is ${this.#limit()})`, id, true);
    if (repeated) return new BadEvent(`it has ${repeated} twice`, id);
    const aggregators = headers.get(AGGREGATORS);
    headers.delete(AGGREGATORS);
    return eventFrom(headers, aggregators ? aggregators.split(',') : [], Buffer.concat(pieces));
  }
}
