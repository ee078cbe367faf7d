// What the two ways to reach Modbus units have in common. modbus-serial builds and checks the frames.
import type { Outage } from '../outage.js';

export type Client = import('modbus-serial/ModbusRTU.js').ModbusRTU;

export interface Bus {
  /**
   * Makes one request with `request`, which may be run again and so must be safe to repeat. Throws a `BusDown` if the
   * port or the server cannot be had. It must not be called while an earlier call runs.
   */
  ask<Answer>(request: (client: Client) => Promise<Answer>): Promise<Answer>;
  /** Called when nothing answers, since the connection may have died unnoticed. */
  reconnect?(): void;
  close(): Promise<void>;
}

export class BusDown extends Error {
  constructor(readonly outage: Outage) {
    super(outage.cause);
  }
}

export async function loadClient(): Promise<new (port?: object) => Client> {
  return (await import('modbus-serial')).default as unknown as new (port?: object) => Client;
}
