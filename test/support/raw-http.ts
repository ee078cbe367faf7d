/** HTTP and Ztreamy by hand on a socket, sharing no code with the server or with Node's client. */
import { once } from 'node:events';
import { connect } from 'node:net';
import { constants, inflateSync } from 'node:zlib';
import { expect, onTestFinished } from 'vitest';

/** `target` is as in `GET /path`. Without a `body`, the request can be continued with `write`. */
export function rawRequest(url, target, headers = {}, body = undefined, version = '1.1') {
  const socket = connect(new URL(url).port, '127.0.0.1').on('error', () => {});
  onTestFinished(() => void socket.destroy());
  const fields = { Host: 'localhost', Connection: 'close', ...headers };
  if (body !== undefined) fields['Content-Length'] = Buffer.byteLength(body);
  const lines = Object.entries(fields).map(([name, value]) => `${name}: ${value}\r\n`);
  socket.write(`${target} HTTP/${version}\r\n${lines.join('')}\r\n`);
  socket.write(body ?? '');
  return new Exchange(socket);
}

class Exchange {
  #received = [];

  constructor(socket) {
    this.socket = socket.on('data', (bytes) => this.#received.push(bytes));
    this.closed = new Promise((resolve) => socket.on('close', () => resolve(this)));
  }

  get #parts() {
    const all = Buffer.concat(this.#received);
    const end = all.indexOf('\r\n\r\n');
    return end < 0
      ? { head: [] }
      : { head: all.toString('utf8', 0, end).split('\r\n'), rest: all.subarray(end + 4) };
  }

  get status() {
    return Number(this.#parts.head[0]?.split(' ')[1]);
  }

  get headers() {
    const pairs = this.#parts.head.slice(1).map((line) => /^(.*?): (.*)$/.exec(line));
    return Object.fromEntries(pairs.map(([, name, value]) => [name.toLowerCase(), value]));
  }

  /** The whole chunks so far, or the body as one if it is not chunked. */
  get chunks() {
    let { rest = Buffer.alloc(0) } = this.#parts;
    if (this.headers['transfer-encoding'] !== 'chunked') return [rest];
    const chunks = [];
    for (let start; (start = rest.indexOf('\r\n') + 2) > 1;) {
      const end = start + parseInt(rest.toString('latin1', 0, start), 16);
      if (end === start || rest.length < end + 2) break;
      chunks.push(rest.subarray(start, end));
      rest = rest.subarray(end + 2);
    }
    return chunks;
  }

  get bytes() {
    return Buffer.concat(this.chunks);
  }

  get plain() {
    const { bytes } = this;
    const deflated = this.headers['content-encoding'] === 'deflate' && bytes.length > 0;
    return deflated ? inflateSync(bytes, { finishFlush: constants.Z_SYNC_FLUSH }) : bytes;
  }

  get text() {
    return this.plain.toString();
  }

  get events() {
    return parseEvents(this.plain);
  }

  get ids() {
    return this.events.map((event) => event['Event-Id']);
  }

  async answered() {
    if (!this.status) await Promise.race([once(this.socket, 'data'), this.closed]);
    return this;
  }

  async expectIds(ids) {
    await expect.poll(() => this.ids).toEqual(ids);
  }

  writeChunk(text) {
    this.socket.write(`${Buffer.byteLength(text).toString(16)}\r\n${text}\r\n`);
  }
}

/** The whole events in these bytes, each as its headers and `body`. It takes only what writers emit. */
export function parseEvents(bytes) {
  const events = [];
  for (let at = 0, end; (end = bytes.indexOf('\r\n\r\n', at)) >= 0;) {
    const lines = bytes.toString('utf8', at, end).split('\r\n');
    const headers = Object.fromEntries(lines.map((line) => /^([^:\n]+): (.*)$/.exec(line).slice(1)));
    at = end + 4 + Number(headers['Body-Length']);
    if (at <= bytes.length) events.push({ ...headers, body: bytes.toString('utf8', end + 4, at) });
  }
  return events;
}

export function nativeEvent(id, body = 'hi', headers = {}) {
  const fields = { 'Event-Id': id, 'Source-Id': 's', Syntax: 'text/plain', ...headers };
  const lines = Object.entries(fields).map(([name, value]) => `${name}: ${value}\r\n`);
  return `${lines.join('')}Body-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`;
}
