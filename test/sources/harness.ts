import { onTestFinished } from 'vitest';
import { z } from 'zod';
import { checkTransport, transportShape } from '../../src/sources/options.js';
import { startSource } from '../../src/sources/sources.js';
import { outageText } from '../../src/transport/outage.js';
import { Transports } from '../../src/transport/transports.js';

export const sourceSchema = z.strictObject(transportShape).superRefine(checkTransport);
export const MESSAGE_LIMIT = 10_000;

export const newTransports = (openPort?) =>
  new Transports(() => ({ payload: MESSAGE_LIMIT, clients: 5, retained: 2000 }), openPort);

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
    hurried: 0,
    payloads: () => seen.messages.map((message) => message.payload.toString()),
    commit: () => waiting.splice(0).forEach((acknowledge) => acknowledge?.()),
    status: () => source.status(),
    stop: () => source.stop(),
  };
  const listener = {
    message(message) {
      seen.messages.push(message);
      waiting.push(message.acknowledge);
    },
    rejected(fault, { device, acknowledge }) {
      seen.rejected.push({ ...fault, device });
      waiting.push(acknowledge);
    },
    samples: (samples) => seen.samples.push(samples),
    opened: () => (seen.stream += '<'),
    bytes: (chunk) => (seen.stream += chunk.toString('latin1')),
    closed: () => (seen.stream += '>'),
    commitSoon() {
      seen.hurried++;
      if (eager) setImmediate(seen.commit);
    },
    up: () => seen.states.push((seen.state = 'up')),
    down: (outage) => seen.states.push((seen.state = outageText(outage))),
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
