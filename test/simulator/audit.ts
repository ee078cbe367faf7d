/** The promises that can be judged only at the end of a run, when all is calm and the queues have drained. */
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { MESSAGE } from '../../src/sinks/messages/message.js';
import { sentenceOf } from '../../src/sinks/messages/wording.js';
import { COMMAND_RULES, EXPIRE, isBadRule, UPSTREAM_RULES } from './site.js';
import { silences } from './undisturbed.js';

/** A time-out and the longest back-off after it. */
const LONGEST_HOLD_UP = 41_000;

const content = ({ time, rule, kind, device, values, message, rdf, reason }) =>
  JSON.stringify([time, rule, kind, device, values, message, rdf, reason]);
const readingText = ({ device, property, value, time }) =>
  `${new Date(time).toISOString()} ${device} ${property} ${value}`;
const firstOfEach = (events) => [...new Map(events.map((event) => [event.id, event])).values()];

/** The order among the events of one instant is not promised. */
function inOrder(events) {
  let instant = 0;
  return events
    .map((event, index) => [event.time === events[index - 1]?.time ? instant : ++instant, content(event)])
    .sort(([a, aText], [b, bText]) => a - b || (aText < bText ? -1 : 1))
    .map(([, text]) => text);
}

export function audit(run) {
  const { world } = run;
  const same = (promise, got, expected) => {
    const longer = got.length > expected.length ? got : expected;
    const index = longer.findIndex((_, at) => got[at] !== expected[at]);
    if (index >= 0)
      world.breach(promise, `number ${index + 1} is ${got[index]}, and should be ${expected[index]}`);
  };
  const events = Array.from(run.account.events.values(), ({ event }) => event);
  for (const check of [input, derived, badRules, state, log, upstream, phone, chat, lamp, relay])
    check({ ...run, events, same });
}

function input({ world, account, senders, machine }) {
  if (senders.unacknowledged > 0)
    world.breach('every message is acknowledged', `${senders.unacknowledged} wait`);
  for (const { source, value, text, stored, mayBeLost } of account.inputs.values()) {
    // A faulty message is judged afresh at each try.
    if (stored > 1 && value !== undefined) world.breach('a message that comes again counts once', text);
    if (stored === 0 && source !== 'board' && !mayBeLost) world.breach('acknowledged input is on disk', text);
  }
  if (!machine.gateway.store.durable) world.breach('commits succeed once there is room', '');
}

function derived({ account, machine, events, reference, same }) {
  const comparable = (all) =>
    inOrder(all.filter(({ rule }) => rule !== 'gateway' && rule !== 'quiet' && !isBadRule(rule)));
  same('the events are those of an undisturbed run', comparable(events), comparable(reference.events));
  const quiet = events.filter(({ rule }) => rule === 'quiet');
  same(
    'a silence is timed through stops and steps',
    quiet.map(({ time, device, kind }) => `${time} ${device} ${kind}`).sort(),
    machine.setup.config.alerts.quiet ? silences(account.steps).sort() : [],
  );
  const outages = events.filter(({ source }) => source === 'site').map(({ kind }) => kind);
  const pairs = Array(Math.ceil(outages.length / 2)).fill(['fault', 'cleared']);
  same('an outage is one fault and one end', outages, pairs.flat());
}

function badRules({ world, machine, events }) {
  for (const { rule, kind, message } of events) {
    if (kind !== 'fault' && rule !== 'gateway') continue;
    const [, limit] = /limits\.(firings|rows|bytes|timers|facts)/.exec(message) ?? [];
    if (limit) world.note(`limit met: ${limit}`);
    if (rule !== 'gateway' && !isBadRule(rule)) world.breach("a rule's fault is its own", message);
  }
  for (const { name, suspended } of machine.gateway.engine.rules()) {
    if (suspended) world.note('rule suspended');
    if (suspended && !isBadRule(name)) world.breach('no good rule is suspended', name);
  }
}

function state({ machine: { gateway }, reference, same }) {
  const whatIsKept = ({ engine, delivery }) => [
    ...Array.from(engine.allLatest(), readingText).sort(),
    ...delivery
      .status()
      .alerts.filter(({ rule }) => rule !== 'quiet')
      .map(content)
      .sort(),
    ...delivery
      .status()
      .unacknowledged.filter(({ rule }) => rule !== 'quiet' && rule !== 'gateway')
      .map(content)
      .sort(),
  ];
  same('the state is whole', whatIsKept(gateway), whatIsKept(reference.gateway));
  same(
    'each reading is in the history once',
    Array.from(
      gateway.store.fromHistory((history) => history.arrivals({})),
      readingText,
    ),
    reference.readings.map(readingText),
  );
}

function log({ machine, folder, events, same }) {
  const lines = events.map((event) => JSON.stringify(event));
  const stored = machine.gateway.store.eventsAfter(undefined, Infinity).map((event) => JSON.stringify(event));
  same('each event is in the database once', stored, lines);
  const [older, newer] = ['events.ndjson.1', 'events.ndjson']
    .map((name) => join(folder, name))
    .map((path) => (existsSync(path) ? readFileSync(path, 'utf8').split('\n').slice(0, -1) : undefined));
  const logged = [...(older ?? []), ...newer];
  // Only the last two files are kept.
  same('each event is in events.ndjson once', logged, older ? lines.slice(-logged.length) : lines);
}

function upstream({ world, account, machine, receivers: { upstream: receiver }, events, reference, same }) {
  const bodies = new Map();
  for (const event of receiver.taken) {
    if ((bodies.get(event.id) ?? content(event)) !== content(event))
      world.breach('an id is the same event on every try', event.id);
    bodies.set(event.id, content(event));
  }
  const readings = reference.readings.map(readingText);
  const known = new Set(readings);
  const lasted = (event) =>
    !receiver.fromMemory.has(event.id) ||
    (event.kind === 'reading' ? known.has(readingText(event)) : account.events.has(event.id));
  const taken = firstOfEach(receiver.taken).filter(lasted);
  const refused = receiver.refused.filter(lasted);
  const isReading = ({ kind }) => kind === 'reading';
  const isEvent = (event) => !isReading(event);
  const owed = events.filter(({ rule, kind, values }) =>
    rule === 'gateway'
      ? values?.sink !== 'upstream'
      : kind === 'fault' || kind === 'set' || UPSTREAM_RULES.includes(rule),
  );
  let missing = 0;
  const compare = (expected, wanted, name) => {
    const got = taken.filter(wanted).map(name);
    const [arrived, setAside] = [new Set(got), new Set(refused.filter(wanted).map(name))];
    missing += expected.filter((item) => !arrived.has(item) && !setAside.has(item)).length;
    const early = new Set(taken.filter(({ id }) => receiver.early.has(id)).map(name));
    const inTurn = (items) =>
      items.filter((item) => arrived.has(item) && !(early.has(item) && expected.includes(item)));
    same('a sink gets its events in order, each under one id', inTurn(got), inTurn(expected));
  };
  compare(
    owed.map(({ id }) => id),
    isEvent,
    ({ id }) => id,
  );
  compare(readings, isReading, readingText);
  const { dropped } = machine.gateway.delivery.status().sinks.find(({ name }) => name === 'upstream');
  if (dropped > 0) world.note('outbox full');
  // An event that is refused is held until a later one is taken.
  const waiting = machine.gateway.store.outbox.head('upstream', Infinity, Infinity);
  if (missing > dropped || waiting.some(({ json }) => !receiver.refuses(JSON.parse(json))))
    world.breach(
      'a sink gets each event, or it is counted',
      `${missing} are missing, and ${dropped} counted`,
    );
}

function phone({ account, receivers, reference, cramped, same }) {
  if (cramped) return;
  const queue = reference.gateway.store.outbox.head('phone', Infinity, Infinity);
  const expected = firstOfEach(queue.map(({ json }) => JSON.parse(json)));
  // What a failing disk let through and a crash then undid may have been sent under an id that lasts.
  if (receivers.phone.fromMemory.size > 0 && account.undone) return;
  const got = firstOfEach(receivers.phone.taken);
  same(
    'escalations and mutes are those of an undisturbed run',
    got.map(content).sort(),
    expected.map(content).sort(),
  );
}

/** A summary may only count an alert's earlier episodes, but it gives the words of the last. */
function chat({ world, account, receivers: { chat: receiver }, reference, cramped }) {
  if (cramped || (receiver.fromMemory.size > 0 && account.undone)) return;
  const messages = receiver.taken.map((event) => event[MESSAGE]);
  if (messages.some(({ count }) => count > 1)) world.note('group sent');
  const owed = reference.gateway.store.outbox
    .head('chat', Infinity, Infinity)
    .map(({ json }) => JSON.parse(json))
    .filter(({ rule, kind }) => rule !== 'gateway' && (kind === 'raised' || kind === 'reminder'));
  const lastWords = new Map(owed.map((event) => [`${event.rule} ${event.device}`, sentenceOf(event, 'UTC')]));
  for (const words of lastWords.values())
    if (!messages.some(({ text }) => text.includes(words))) world.breach('a group loses no alarm', words);
}

function lamp({ world, account, machine, receivers: { lamp: receiver } }) {
  const taken = new Set(receiver.taken.map(({ id }) => id));
  for (const { event, at } of account.events.values()) {
    if (taken.has(event.id) || !COMMAND_RULES.includes(event.rule)) continue;
    world.note('command expired');
    const hindered =
      receiver.failures.some((failure) => failure >= at - LONGEST_HOLD_UP && failure <= at + EXPIRE) ||
      machine.downtimes.some(({ from, to }) => to >= at && from <= at + EXPIRE);
    if (!hindered) world.breach('a command is dropped only if it could not be sent', event.id);
  }
}

function relay({ reference, receivers, same }) {
  const open = reference.gateway.delivery
    .status()
    .alerts.some(({ rule }) => ['warm', 'bright'].includes(rule));
  same(
    'a relay ends in the present state',
    [receivers.relay.taken.at(-1).kind],
    [open ? 'raised' : 'cleared'],
  );
}
