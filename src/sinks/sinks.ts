import type { SinkOptions, SinkTransport } from './options.js';
import type { Sink, SinkContext } from './sink.js';

type Opener = (address: string, options: SinkOptions, context: SinkContext) => Promise<Sink>;

/** Each transport's library is loaded only if a sink uses it. */
const OPENERS: Record<SinkTransport, () => Promise<Opener>> = {
  http: async () => (await import('./http.js')).openHttpSink,
  mqtt: async () => (await import('./mqtt.js')).openMqttSink,
  serial: async () => (await import('./serial.js')).openSerialSink,
  nats: async () => (await import('./nats.js')).openNatsSink,
};

const TRANSPORTS = Object.keys(OPENERS) as SinkTransport[];

export function sinkTransport(sink: SinkOptions): SinkTransport {
  return TRANSPORTS.find((name) => sink[name] !== undefined)!;
}

/** Opens a sink without waiting for the other side. A sink that is down still opens, and its `send` fails. */
export async function openSink(options: SinkOptions, context: SinkContext): Promise<Sink> {
  const transport = sinkTransport(options);
  return (await OPENERS[transport]())(options[transport]!, options, context);
}
