import { EMBEDDED } from '../transport/options.js';
import { startEmbeddedSource } from './embedded.js';
import { startModbusSource } from './modbus/modbus.js';
import { startMqttSource } from './mqtt.js';
import { startNatsSource } from './nats.js';
import { transportOf, type TransportName, type TransportOptions } from './options.js';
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

/** Never throws: whatever fails is told to the listener, and tried again. */
export function startSource(options: TransportOptions, context: SourceContext): Source {
  return STARTERS[transportOf(options)](options as Required<TransportOptions>, context);
}
