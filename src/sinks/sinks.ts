import type { SinkOptions, Transport } from './options.js';
import type { Sink, SinkContext } from './sink.js';

type Opener = (address: string, options: SinkOptions, context: SinkContext) => Promise<Sink>;

/** Each transport's library is loaded only if a sink uses it. */
const OPENERS: Record<Transport, () => Promise<Opener>> = {
  http: async () => (await import('./http.js')).openHttpSink,
  mqtt: async () => (await import('./mqtt.js')).openMqttSink,
  serial: async () => (await import('./serial.js')).openSerialSink,
  nats: async () => (await import('./nats.js')).openNatsSink,
};

const TRANSPORTS = Object.keys(OPENERS) as Transport[];

export function transportOf(sink: SinkOptions): Transport {
  return TRANSPORTS.find((name) => sink[name] !== undefined)!;
}

/** Does not wait for the other side: a sink that is down opens, and its `send` fails. */
export async function openSink(options: SinkOptions, context: SinkContext): Promise<Sink> {
  const transport = transportOf(options);
  return (await OPENERS[transport]())(options[transport]!, options, context);
}
