import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { FastifyReply } from 'fastify';
import type { OpenResponses } from '../open-responses.js';
import { HttpError } from '../request.js';
import { Batch, frameOf, ZLIB_HEADER, type Frame } from './batch.js';

/** How long a subscriber that is being sent past events may read nothing. */
const LONGEST_STALL = 30_000;
/** TCP's probes find the subscribers that vanished without closing. */
const PROBE_AFTER = 60_000;

/**
 * One endless response. It has no queue: it points at the last batch that it was sent, and is sent the next when
 * its socket has room. Frames go straight to the socket, since a response would frame each again for everyone.
 */
export class Subscriber {
  readonly #response: ServerResponse;
  readonly #socket: Socket;
  readonly #responses: OpenResponses;
  readonly #deflate: boolean;
  #sent: Batch | undefined;
  #joinedAt = 0;

  /** Sends the headers at once. Throws if there are too many subscribers. */
  constructor(reply: FastifyReply, responses: OpenResponses, headers: OutgoingHttpHeaders, deflate = false) {
    const response = reply.raw;
    if (!response.socket)
      throw new HttpError(400, 'a subscription cannot be pipelined behind another request');
    responses.admit(reply, () => this.#end());
    this.#response = response;
    this.#socket = response.socket;
    this.#responses = responses;
    this.#deflate = deflate;
    void reply.hijack();
    response.writeHead(200, {
      ...(reply.getHeaders() as OutgoingHttpHeaders),
      ...headers,
      ...(deflate && { 'content-encoding': 'deflate' }),
      connection: 'close',
      // Or nginx would hold events back until its buffer is full.
      'x-accel-buffering': 'no',
    });
    response.flushHeaders();
    this.#socket.setKeepAlive(true, PROBE_AFTER).on('drain', () => this.#pump());
    if (deflate) this.#write(frameOf(ZLIB_HEADER));
  }

  get open(): boolean {
    return !this.#socket.destroyed && !this.#response.writableEnded;
  }

  onClose(run: () => void): void {
    this.#response.once('close', run);
  }

  /** Sends bytes to this subscriber alone, before it follows a broadcast. Resolves when it can take more, or closes. */
  async send(bytes: Buffer): Promise<void> {
    if (!this.open || bytes.length === 0) return;
    const batch = new Batch(bytes);
    if (this.#write(this.#deflate ? batch.deflated(0) : batch.plain)) return;
    const socket = this.#socket;
    await new Promise<void>((resolve) => {
      const deadline = setTimeout(() => this.#responses.drop(this.#socket), LONGEST_STALL);
      const done = () => {
        clearTimeout(deadline);
        socket.off('drain', done).off('close', done);
        resolve();
      };
      socket.on('drain', done).on('close', done);
    });
  }

  /** From now on, the subscriber is sent every batch after `last`. */
  follow(last: Batch): void {
    this.#sent = last;
    this.#joinedAt = last.end;
  }

  /** Sends what it can, and drops the subscriber if it is over `lag` bytes behind, not counting the newest batch. */
  catchUp(newest: Batch, lag: number): void {
    this.#pump();
    if (this.open && newest.start - this.#sent!.end > lag) this.#responses.drop(this.#socket);
  }

  #pump(): void {
    for (let batch; (batch = this.#sent?.next) && !this.#socket.writableNeedDrain && this.open;) {
      this.#sent = batch;
      this.#write(this.#deflate ? batch.deflated(batch.start - this.#joinedAt) : batch.plain);
    }
  }

  #write({ chunk, bare }: Frame): boolean {
    return this.#socket.write(this.#response.chunkedEncoding ? chunk : bare);
  }

  #end(): void {
    this.#pump();
    this.#response.end();
  }
}
