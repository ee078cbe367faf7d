import { readingShape } from '../formats/options.js';
import { EMBEDDED } from '../transport/addresses.js';
import { startEmbeddedSource } from './embedded.js';
import { startModbusSource } from './modbus/modbus.js';
import { startMqttSource } from './mqtt.js';
import { startNatsSource } from './nats.js';
import type { TransportName, TransportOptions } from './options.js';
import { startSerialSource } from './serial.js';
import type { Source, SourceContext } from './source.js';
import { startZtreamySource } from './ztreamy.js';

type Starters = {
  [Name in TransportName]: (
    options: TransportOptions & Required<Pick<TransportOptions, Name>>,
    context: SourceContext,
  ) => Source;
};

// Each file loads its library when it first connects, so that an unused transport costs no memory.
const STARTERS: Starters = {
  serial: startSerialSource,
  mqtt: (options, context) =>
    (options.mqtt === EMBEDDED ? startEmbeddedSource : startMqttSource)(options, context),
  modbus: startModbusSource,
  nats: startNatsSource,
  ztreamy: startZtreamySource,
  // The server takes its messages, so there is nothing to start.
  http: (_options, { name }) => ({
    status: () => ({ address: `POST /sources/${name}` }),
    stop: () => Promise.resolve(),
  }),
};

const TRANSPORTS = Object.keys(STARTERS) as TransportName[];

/** Of options that `checkTransport` has passed. */
export function transportOf(options: TransportOptions): TransportName {
  return TRANSPORTS.find((name) => options[name] !== undefined)!;
}

/** Whether a reload can leave the source running, as it should: opening a port resets an Arduino. */
export function sameTransport(a: TransportOptions, b: TransportOptions): boolean {
  const keys = Object.keys({ ...a, ...b }) as (keyof TransportOptions)[];
  return keys.every((key) => key in readingShape || JSON.stringify(a[key]) === JSON.stringify(b[key]));
}

/** Never throws: whatever fails is told to the listener, and tried again. */
export function startSource(options: TransportOptions, context: SourceContext): Source {
  return STARTERS[transportOf(options)](options as Required<TransportOptions>, context);
}
