import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorText, networkOutage } from '../outage.js';
import { BusDown, loadClient, type Bus, type Client } from './bus.js';

const CONNECT_TIMEOUT = 4000;
/** The waits before each further try. A server that takes one client at a time needs a moment after it has hung up. */
const RETRY_WAITS = [0, 200];

/** The connection ended before the answer came. */
export class HungUp extends Error {}

interface Connection {
  readonly socket: Socket;
  readonly client: Client;
}

/** Connects whenever a request needs it, since many servers hang up when they are idle, and some after each reply. */
export function tcpBus(address: { host: string; port: number }): Bus {
  let socket: Socket | undefined;
  let connection: Connection | undefined;
  let closed = false;

  async function open(): Promise<Connection> {
    const client = new (await loadClient())();
    if (closed) throw new BusDown({ cause: 'the source has stopped' });
    const current = (socket = connect({ ...address, noDelay: true }).on('error', () => {}));
    const timer = setTimeout(
      () => current.destroy(Object.assign(new Error(), { code: 'ETIMEDOUT' })),
      CONNECT_TIMEOUT,
    );
    try {
      await once(current, 'connect');
    } catch (error) {
      throw new BusDown(networkOutage(error, `${address.host}:${address.port}`));
    } finally {
      clearTimeout(timer);
    }
    client.linkTCP(current, { port: address.port }, () => {});
    guardData(current);
    return { socket: current, client };
  }

  const end = () => void socket?.destroy(new Error('the gateway closed the connection'));
  return {
    async ask(request) {
      for (const waits = RETRY_WAITS.values(); ;) {
        try {
          if (!connection?.socket.writable) connection = await open();
          return await unlessClosed(connection.socket, request(connection.client));
        } catch (error) {
          const wait = waits.next().value;
          if (closed || wait === undefined || !(error instanceof HungUp || error instanceof BusDown))
            throw error;
          await sleep(wait);
        }
      }
    },
    reconnect: end,
    close() {
      closed = true;
      return Promise.resolve(end());
    },
  };
}

function unlessClosed<Answer>(socket: Socket, answer: Promise<Answer>): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const hungUp = () => reject(new HungUp(socket.errored?.message ?? 'the server hung up'));
    socket.once('close', hungUp);
    void answer.then(resolve, reject).finally(() => socket.off('close', hungUp));
  });
}

/** modbus-serial throws on data that is not Modbus. This makes that close the connection, and not end the process. */
function guardData(socket: Socket): void {
  const listeners = socket.listeners('data') as ((chunk: Buffer) => void)[];
  socket.removeAllListeners('data').on('data', (chunk: Buffer) => {
    try {
      for (const listener of listeners) listener(chunk);
    } catch (error) {
      socket.destroy(new Error(`its answer is not Modbus TCP (${errorText(error)})`));
    }
  });
}
