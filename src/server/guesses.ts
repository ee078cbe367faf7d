/**
 * Slows down the guessing of tokens. A wrong token is answered late, which stops a client that waits for its answers.
 * One that does not wait is stopped by a cap on the guesses from its address. Neither delays a client that is right.
 */
import type { FastifyRequest } from 'fastify';
import { isLoopback } from '../transport/addresses.js';

const SPAN = 60_000;
/** Different wrong tokens from one address within `SPAN`. A device that repeats an old token makes only one guess. */
const MOST_GUESSES = 100;
const FIRST_DELAY = 125;
const LONGEST_DELAY = 1000;
const MOST_ADDRESSES = 1000;
const MOST_PROVEN = 20_000;

interface Guesser {
  readonly since: number;
  readonly guesses: Set<string>;
  tries: number;
}

/** The address that a request comes from. A proxy on this machine names it last in `X-Forwarded-For`. */
export function addressOf({ socket, headers }: FastifyRequest): string {
  const peer = socket.remoteAddress?.replace(/^::ffff:/, '') ?? '';
  const forwarded = /(?:^|[ ,])([\da-f:.]{3,45})$/i.exec(String(headers['x-forwarded-for'] ?? ''))?.[1];
  return forwarded !== undefined && isLoopback(peer) ? forwarded : peer;
}

export class Guesses {
  readonly #guessers = new Map<string, Guesser>();
  /** The pairs of an address and a credential that have been right. */
  readonly #proven = new Set<string>();

  /**
   * Those of a request's credentials that may be checked. An address that has used up its guesses is left with the ones
   * that it has been right with before. A loopback address is exempt, since it may be a proxy that all clients share.
   */
  allowed(address: string, credentials: readonly string[]): readonly string[] {
    const guesses = this.#recent(address)?.guesses.size ?? 0;
    if (guesses < MOST_GUESSES || isLoopback(address)) return credentials;
    return credentials.filter((credential) => this.#proven.has(`${address} ${credential}`));
  }

  right(address: string, credential: string): void {
    this.#proven.add(`${address} ${credential}`);
    keepNewest(this.#proven, MOST_PROVEN);
  }

  wrong(address: string, credentials: readonly string[]): void {
    const guesser = this.#recent(address) ?? { since: performance.now(), guesses: new Set(), tries: 0 };
    for (const credential of credentials)
      if (guesser.guesses.size < MOST_GUESSES) guesser.guesses.add(credential.slice(0, 12));
    guesser.tries++;
    this.#guessers.set(address, guesser);
    keepNewest(this.#guessers, MOST_ADDRESSES);
  }

  /** How long the answer to a wrong token from this address waits. */
  delay(address: string): number {
    return Math.min(FIRST_DELAY * (this.#recent(address)?.tries ?? 1), LONGEST_DELAY);
  }

  #recent(address: string): Guesser | undefined {
    const guesser = this.#guessers.get(address);
    if (guesser && performance.now() - guesser.since < SPAN) return guesser;
    return void this.#guessers.delete(address);
  }
}

function keepNewest(collection: Set<string> | Map<string, unknown>, most: number): void {
  if (collection.size > most) collection.delete(collection.keys().next().value!);
}
