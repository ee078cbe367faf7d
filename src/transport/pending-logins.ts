import type { Socket } from 'node:net';
import type { CountRefusal } from '../model/refusals.js';

/**
 * The connections of a server or a broker that have not logged in. Past the limit, the address that has the most of
 * them loses its oldest. So they hold little memory, and however many one client opens, the next still gets in.
 */
export class PendingLogins {
  readonly #addresses = new Map<Socket, string | undefined>();
  /** Each address's connections, oldest first. */
  readonly #sockets = new Map<string | undefined, Set<Socket>>();
  readonly #limit: () => number;
  readonly #refused: CountRefusal;

  constructor(limit: () => number, refused: CountRefusal) {
    this.#limit = limit;
    this.#refused = refused;
  }

  add(socket: Socket): void {
    const address = socket.remoteAddress;
    this.#addresses.set(socket, address);
    this.#sockets.set(address, (this.#sockets.get(address) ?? new Set<Socket>()).add(socket));
    socket.once('close', () => this.delete(socket));
    while (this.#addresses.size > this.#limit()) this.#closeOne();
  }

  /** Call it when the connection has logged in. */
  delete(socket: Socket): void {
    const address = this.#addresses.get(socket);
    if (!this.#addresses.delete(socket)) return;
    const others = this.#sockets.get(address)!;
    others.delete(socket);
    if (others.size === 0) this.#sockets.delete(address);
  }

  #closeOne(): void {
    const [oldest] = [...this.#sockets.values()].reduce((most, own) => (own.size > most.size ? own : most));
    const detail = `too many connections have not logged in (limits.logins is ${this.#limit()})`;
    this.#refused('limits.logins', this.#addresses.get(oldest!), detail);
    this.delete(oldest!);
    oldest!.destroy();
  }
}
