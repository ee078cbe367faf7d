import { setTimeout as sleep } from 'node:timers/promises';
import type { Remark, Sample } from '../../formats/format.js';
import { tcpAddress } from '../../transport/addresses.js';
import { errorText } from '../../transport/outage.js';
import type { TransportOptions } from '../options.js';
import type { Source, SourceContext } from '../source.js';
import { rtuBus, tcpBus, type Bus, type BusUser, type Client } from './bus.js';
import { decodeRead, planReads, type Read } from './register-map.js';

const REQUESTS = {
  holding: 'readHoldingRegisters',
  input: 'readInputRegisters',
  coil: 'readCoils',
  discrete: 'readDiscreteInputs',
} as const;

const TIMED_OUT = 'Modbus time-out';

interface Unit {
  readonly device: string;
  readonly id: number;
  readonly reads: readonly Read[];
  /** Counts of failed reads, by reason. */
  readonly failures: Map<string, number>;
}

/** Polls each unit in turn. A unit that fails costs the others one time-out a round at most. */
export class ModbusSource implements Source {
  readonly #options: TransportOptions & { modbus: string };
  readonly #context: SourceContext;
  readonly #units: readonly Unit[];
  readonly #bus: Bus;
  #polling: AbortController | undefined;
  #nextRound = 0;
  #up = false;
  #stopped = false;

  constructor(options: TransportOptions & { modbus: string }, context: SourceContext) {
    this.#options = options;
    this.#context = context;
    this.#units = Object.entries(options.units ?? {}).map(([device, { id, registers }]) => ({
      device,
      id,
      reads: planReads(registers),
      failures: new Map(),
    }));
    const user: BusUser = {
      up: (client) => {
        this.#polling?.abort();
        if (this.#stopped) return;
        const { signal } = (this.#polling = new AbortController());
        if (!this.#up) context.listener.up();
        this.#up = true;
        this.#poll(client, signal).catch((error: unknown) => {
          if (!signal.aborted) throw error;
        });
      },
      down: (outage) => {
        this.#polling?.abort();
        if (!outage || this.#stopped) return;
        this.#up = false;
        this.#nextRound = 0;
        context.listener.down(outage);
      },
    };
    const address = tcpAddress(options.modbus);
    this.#bus = address
      ? tcpBus(address, user)
      : rtuBus(context.transports.line(options.modbus), options, user);
  }

  status() {
    const counts = this.#units.flatMap(({ device, failures }) =>
      [...failures].map(([reason, count]) => [`${device}: ${reason}`, count] as const),
    );
    return { address: this.#options.modbus, details: Object.fromEntries(counts) };
  }

  stop(): Promise<void> {
    this.#stopped = true;
    this.#polling?.abort();
    return this.#bus.close();
  }

  /** Ends only by throwing, once `signal` is aborted. */
  async #poll(client: Client, signal: AbortSignal): Promise<never> {
    const { poll = 10_000, timeout = 1000 } = this.#options;
    client.setTimeout(timeout);
    for (;;) {
      const wait = this.#nextRound - performance.now();
      await sleep(Math.min(Math.max(wait, 0), 2 ** 31 - 1), undefined, { signal });
      const start = performance.now();
      let answered = false;
      for (const unit of this.#units) answered = (await this.#readUnit(client, unit, signal)) || answered;
      this.#nextRound = (wait > 0 ? this.#nextRound : start) + poll;
      if (!answered) this.#bus.reconnect?.();
    }
  }

  /** Resolves to whether the unit answered at all. */
  async #readUnit(client: Client, unit: Unit, signal: AbortSignal): Promise<boolean> {
    const { listener } = this.#context;
    const samples: Sample[] = [];
    let answered = false;
    client.setID(unit.id);
    for (const read of unit.reads) {
      await sleep(this.#bus.gap, undefined, { signal });
      try {
        const { buffer } = await client[REQUESTS[read.table]](read.address, read.count);
        samples.push(...decodeRead(read, buffer, unit.device));
      } catch (error) {
        signal.throwIfAborted();
        const fault = explain(error, unit, read);
        unit.failures.set(fault.reason, (unit.failures.get(fault.reason) ?? 0) + 1);
        listener.message({ fault, device: unit.device });
        if (fault.reason === TIMED_OUT) break;
      }
      answered = true;
    }
    signal.throwIfAborted();
    if (samples.length > 0) listener.message({ samples });
    return answered;
  }
}

function explain(error: unknown, unit: Unit, read: Read): Remark {
  const { modbusCode, errno } = error as { modbusCode?: number; errno?: string };
  const text = errorText(error);
  const asked = `unit ${unit.id}, asked for ${read.registers.map(([name]) => name).join(', ')} (${read.table} ${read.address}),`;
  if (errno === 'ETIMEDOUT') {
    return {
      reason: TIMED_OUT,
      detail: `${asked} did not answer; check its id, its wiring, \`baud\` and \`parity\``,
    };
  }
  if (modbusCode !== undefined) {
    const remedy = modbusCode <= 2 ? '; check `table` and `address`, which counts from 0' : '';
    return { reason: 'Modbus exception', detail: `${asked} answered with ${text}${remedy}` };
  }
  return text === 'CRC error'
    ? {
        reason: 'Modbus CRC error',
        detail: `${asked} gave a damaged answer; check the bus's termination and ground`,
      }
    : { reason: 'Modbus bad reply', detail: `${asked} gave an answer that does not fit: ${text}` };
}
