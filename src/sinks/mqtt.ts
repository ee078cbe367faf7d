import { defaultClientId } from '../transport/mqtt-client-id.js';
import { errorCode, errorText } from '../transport/outage.js';
import { FirstAttempt } from './first-attempt.js';
import type { SinkOptions } from './options.js';
import { payloadOf } from './payload.js';
import { Refusal, type Sink, type SinkContext } from './sink.js';
import { asText, asTopicLevel, expandText, scopeOf } from './template.js';

const DEFAULT_TOPIC = 'retegate/{gateway}/events';
const LONGEST_TOPIC = 65_535;
/** MQTT 5's reason codes for an invalid topic name, a packet that is too large, and an invalid payload format. */
const REFUSING_REASONS = [0x90, 0x95, 0x99];

export function openMqttSink(mqtt: string, options: SinkOptions, context: SinkContext): Sink {
  const clientId = defaultClientId(context.gateway, `sink-${context.name}`);
  const firstAttempt = new FirstAttempt();
  const connect = () =>
    context.transports.mqtt({ ...options, mqtt }, clientId, {
      connected() {
        firstAttempt.ended();
        context.connected();
      },
      down: () => firstAttempt.ended(),
    });
  let broker = connect();
  let closing = Promise.resolve();

  return {
    // Commands go one at a time, so that a lost connection repeats at most one.
    batches: options.body === undefined && !options.states,
    async send(events, signal) {
      // All messages are built before any is sent, so that a refused batch can be split and tried again with no
      // repeats.
      const messages = events.map((event) => {
        const topic = expandText(options.topic ?? DEFAULT_TOPIC, scopeOf(event, context.tags), asTopicLevel);
        if (Buffer.byteLength(topic) > LONGEST_TOPIC) throw new Refusal('the topic is too long for MQTT');
        return { topic, payload: payloadOf(event, options, context.tags, asText).text };
      });
      await firstAttempt.wait(signal);
      // A connection that does not answer in time is closed, which discards what it has not yet written.
      signal.addEventListener('abort', () => {
        closing = broker.close();
        broker = connect();
      });
      try {
        const { retain } = options;
        await Promise.all(messages.map(({ topic, payload }) => broker.publish(topic, payload, { retain })));
      } catch (error) {
        throw REFUSING_REASONS.includes(Number(errorCode(error))) ? new Refusal(errorText(error)) : error;
      }
    },
    close: async () => void (await Promise.all([closing, broker.close()])),
  };
}
