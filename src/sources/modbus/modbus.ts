import { setTimeout as sleep } from 'node:timers/promises';
import type { Remark, Sample } from '../../formats/format.js';
import { errorText } from '../../transport/outage.js';
import type { TransportOptions } from '../options.js';
import type { Source, SourceContext } from '../source.js';
import { rtuBus, tcpBus, type Bus, type BusUser, type Client } from './bus.js';
import { tcpAddress } from './options.js';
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
  /** By reason. */
  readonly failures: Map<string, number>;
}

/** Polls each unit in turn. A unit that fails costs the others one time-out a round at most. */
class ModbusSource implements Source {
  readonly #options: TransportOptions & { modbus: string };
  readonly #context: SourceContext;
  readonly #units: readonly Unit[];
  readonly #bus: Bus;
  #polling: AbortController | undefined;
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
        context.listener.up();
        this.#poll(client, signal).catch((error: unknown) => {
          if (!signal.aborted) throw error;
        });
      },
      down: (outage) => {
        this.#polling?.abort();
        if (!this.#stopped) context.listener.down(outage);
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
    for (let due = performance.now(); ;) {
      for (const unit of this.#units) await this.#readUnit(client, unit, signal);
      due = Math.max(due + poll, performance.now());
      await sleep(Math.min(due - performance.now(), 2 ** 31 - 1), undefined, { signal });
    }
  }

  async #readUnit(client: Client, unit: Unit, signal: AbortSignal): Promise<void> {
    const { listener } = this.#context;
    const samples: Sample[] = [];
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
        listener.rejected(fault, { device: unit.device });
        if (fault.reason === TIMED_OUT) break;
      }
    }
    signal.throwIfAborted();
    if (samples.length > 0) listener.samples(samples);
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

export function startModbusSource(
  options: TransportOptions & { modbus: string },
  context: SourceContext,
): Source {
  return new ModbusSource(options, context);
}
