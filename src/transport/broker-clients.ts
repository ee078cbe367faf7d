import { createHash, timingSafeEqual } from 'node:crypto';
import type { Socket } from 'node:net';
import type { Aedes, AedesOptions, AuthenticateError, Client } from 'aedes';
import type { CountRefusal } from '../model/refusals.js';
import { BrokerConnection, type ConnectionLimits } from './broker-connection.js';
import { ClientFault } from './login-gate.js';
import { PendingLogins } from './pending-logins.js';

export interface ClientLimits {
  readonly clients: number;
  readonly logins: number;
  /** The most topic filters of one client. */
  readonly subscriptions: number;
}

const LOGIN_TIME = 30_000;
/** The return codes of a CONNACK. */
const [BAD_VERSION, BAD_CLIENT_ID, UNAVAILABLE, NOT_AUTHORISED] = [1, 2, 3, 5];

const digest = (text: Buffer | string) => createHash('sha256').update(text).digest();

export const connectionOf = (client: Client) => client.conn as BrokerConnection;

/** Decides who may use the embedded broker, and counts each client that is turned away or dropped. */
export class BrokerClients {
  readonly #limits: () => ClientLimits;
  readonly #refused: CountRefusal;
  readonly #pending: PendingLogins;
  readonly #sockets = new Set<Socket>();
  readonly #loggedIn = new Set<Socket>();

  constructor(limits: () => ClientLimits, refused: CountRefusal) {
    this.#limits = limits;
    this.#refused = refused;
    this.#pending = new PendingLogins(() => limits().logins, refused);
  }

  /** How many clients have logged in. */
  get size(): number {
    return this.#loggedIn.size;
  }

  accept(aedes: Aedes, socket: Socket, limits: ConnectionLimits): void {
    this.#sockets.add(socket);
    socket.once('close', () => {
      this.#sockets.delete(socket);
      this.#loggedIn.delete(socket);
    });
    aedes.handle(new BrokerConnection(socket, limits, this.#refused));
    this.#pending.add(socket);
  }

  closeAll(): void {
    for (const socket of this.#sockets) socket.destroy();
  }

  /** Makes a broker that lets in the clients with this login. `hooks` are for their messages. */
  async createBroker(login: { username?: string; password?: string }, hooks: AedesOptions): Promise<Aedes> {
    const { Aedes } = await import('aedes');
    const aedes: Aedes = await Aedes.createBroker({
      ...hooks,
      connectTimeout: LOGIN_TIME,
      preConnect(client, packet, done) {
        if (packet.clean) connectionOf(client).beginCleanSession();
        // A session kept for an absent client would be a queue with no bound.
        packet.clean = true;
        done(null, true);
      },
      authenticate: (client, name, given, done) => {
        const { username, password } = login;
        const isKnown = username === undefined || name === username;
        const isRight =
          password === undefined || (timingSafeEqual(digest(given ?? ''), digest(password)) && isKnown);
        const returnCode = isRight ? this.#logIn(aedes, client) : NOT_AUTHORISED;
        if (returnCode === undefined) return done(null, true);
        const refusal = new Error() as AuthenticateError;
        refusal.returnCode = returnCode;
        done(refusal, false);
      },
      authorizeSubscribe: (client, subscription, done) =>
        done(null, this.#maySubscribe(client, subscription.topic) ? subscription : null),
    });
    aedes.on('clientReady', (client) => connectionOf(client).loggedIn());
    aedes.on('unsubscribe', (filters, client) => {
      for (const filter of filters) connectionOf(client).filters.delete(filter);
    });
    aedes.on('connackSent', ({ returnCode }, client) => this.#countLogin(client, returnCode));
    aedes.on('keepaliveTimeout', (client) => countEnd(client, 'silent', 'it was silent past its keep-alive'));
    aedes.on('connectionError', countError).on('clientError', countError);
    return aedes;
  }

  /** Gives the client a place, or returns the code with which it is refused. */
  #logIn(aedes: Aedes, client: Client): number | undefined {
    const { socket } = connectionOf(client);
    // A device that comes back takes the place of its own dead connection.
    const isBack = client.id in (aedes as Aedes & { clients: object }).clients;
    if (this.size >= this.#limits().clients && !isBack) return UNAVAILABLE;
    this.#pending.delete(socket);
    if (this.#sockets.has(socket)) this.#loggedIn.add(socket);
    return undefined;
  }

  #maySubscribe(client: Client, filter: string): boolean {
    const connection = connectionOf(client);
    const { subscriptions } = this.#limits();
    if (connection.filters.size < subscriptions) connection.filters.add(filter);
    if (connection.filters.has(filter)) return true;
    const detail = `a client has too many subscriptions (limits.broker_subscriptions is ${subscriptions})`;
    connection.countRefusal('limits.broker_subscriptions', detail);
    return false;
  }

  #countLogin(client: Client, returnCode: number | undefined): void {
    const count = (cause: string, detail: string) => countEnd(client, cause, detail);
    if (returnCode === BAD_VERSION) count('MQTT version', 'it asked for MQTT 5; set it to 3.1.1');
    if (returnCode === BAD_CLIENT_ID)
      count('client id', 'MQTT 3.1 allows a client id of 23 characters; shorten it, or set it to 3.1.1');
    if (returnCode === NOT_AUTHORISED)
      count('wrong password', 'its user name or password is wrong or missing');
    if (returnCode === UNAVAILABLE)
      count('limits.broker_clients', `there is no room (limits.broker_clients is ${this.#limits().clients})`);
  }
}

function countEnd(client: Client, cause: string, detail: string): void {
  connectionOf(client).countEnd(cause, client.id ? `client "${client.id}": ${detail}` : detail);
}

/** Aedes tells its own errors apart only by their text. */
function countError(client: Client, error: Error): void {
  if (error instanceof ClientFault) countEnd(client, error.reason, error.message);
  else if (error.message === 'connect did not arrive in time')
    countEnd(client, 'too slow', `it did not log in within ${LOGIN_TIME / 1000} s`);
  else if (error.message !== 'connection closed') countEnd(client, 'bad packet', error.message);
}
