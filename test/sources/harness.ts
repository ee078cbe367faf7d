import { onTestFinished } from 'vitest';
import { z } from 'zod';
import { checkTransport, transportShape } from '../../src/sources/options.js';
import { startSource } from '../../src/sources/sources.js';
import { outageText } from '../../src/transport/outage.js';
import { Transports } from '../../src/transport/transports.js';

export const sourceSchema = z.strictObject(transportShape).superRefine(checkTransport);
export const MESSAGE_LIMIT = 10_000;

export const newTransports = (openPort?) =>
  new Transports(
    () => ({ payload: MESSAGE_LIMIT, clients: 5, logins: 5, subscriptions: 5, lag: 1e6, retained: 2000 }),
    openPort,
  );

/** Runs a source for one test, and plays the gateway: nothing is acknowledged until `commit`. */
export function watch(
  options,
  { name = 'in', filters = ['#'], transports = newTransports(), eager = false, kept = {} } = {},
) {
  const waiting = [];
  const seen = {
    transports,
    /** `up`, or the text of the outage. */
    state: undefined,
    states: [],
    /** The byte stream, with `<` where it opened and `>` where it closed. */
    stream: '',
    messages: [],
    samples: [],
    rejected: [],
    warnings: [],
    /** The faults of single devices, and their ends. */
    told: [],
    hurried: 0,
    payloads: () => seen.messages.map((message) => message.payload.toString()),
    commit: () => waiting.splice(0).forEach((acknowledge) => acknowledge?.()),
    status: () => source.status(),
    stop: () => source.stop(),
  };
  let streaming = false;
  const endStream = () => {
    if (streaming) seen.stream += '>';
    streaming = false;
  };
  const listener = {
    message(message) {
      if (message.fault)
        seen.rejected.push({ ...message.fault, device: message.device, failed: message.failed });
      else if (message.samples) seen.samples.push(message.samples);
      else seen.messages.push(message);
      waiting.push(message.acknowledge);
      if (message.urgent) seen.hurried++;
      if (message.urgent && eager) setImmediate(seen.commit);
    },
    stream() {
      endStream();
      streaming = true;
      seen.stream += '<';
      return (chunk) => (seen.stream += chunk.toString('latin1'));
    },
    forget() {},
    up: () => seen.states.push((seen.state = 'up')),
    down(outage) {
      endStream();
      if (seen.state !== outageText(outage)) seen.states.push((seen.state = outageText(outage)));
    },
    device: (name, kind, text) => seen.told.push(`${kind} ${name} ${text}`),
    warn: (text) => seen.warnings.push(text),
  };
  const context = {
    gateway: 'local',
    name,
    filters,
    messageLimit: () => MESSAGE_LIMIT,
    transports,
    listener,
    bookmark: { get: () => kept.place, set: (place) => (kept.place = place) },
  };
  const source = startSource(sourceSchema.parse(options), context);
  onTestFinished(() => source.stop());
  return seen;
}
