import { afterEach, beforeAll, describe, expect, it, vi } from 'vitest';
import { Committer } from '../../src/gateway/committer.js';
import { Delivery } from '../../src/delivery/delivery.js';
import { Composer } from '../../src/delivery/messages/composer.js';
import { Engine } from '../../src/engine/engine.js';
import { EventLog } from '../../src/store/events/event-log.js';
import { MessageIdentities } from '../../src/store/message-identities.js';
import { Outbox } from '../../src/store/outbox.js';
import { Store } from '../../src/store/store.js';
import { createSimulator } from './simulate.js';

const SEEDS = 200;
const FAULTS = [
  ...['before', 'within', 'after'].map((moment) => `crash ${moment} a commit`),
  ...['down', 'deferred', 'refused', 'too large', 'answer lost'].map((answer) => `sink: ${answer}`),
  ...['commit failed', 'repeat dropped', 'broker lost', 'reload', 'edit while stopped', 'clock stepped'],
  ...['reboot in the past', 'outbox full', 'command expired', 'acknowledgement', 'setting'],
  ...['firings', 'rows', 'bytes', 'timers', 'facts'].map((limit) => `limit met: ${limit}`),
  ...['rule suspended', 'sink: refuses all', 'group sent'],
];

let simulate;
beforeAll(async () => {
  simulate = await createSimulator();
});
afterEach(() => vi.restoreAllMocks());

it(`${SEEDS} seeds meet every kind of fault and break no promise`, { timeout: 600_000 }, async () => {
  const met = new Set();
  for (let seed = 1; seed <= SEEDS; seed++) {
    const { breaches, counts } = await simulate(seed);
    expect(breaches, `npm run simulate -- --seed ${seed}`).toEqual([]);
    for (const kind of Object.keys(counts)) met.add(kind);
  }
  expect([...met]).toEqual(expect.arrayContaining(FAULTS));
});

/** Replaces a method of the real code. `broken` is given the true one before the arguments. */
function sabotage(owner, method, broken) {
  const sound = owner.prototype[method];
  vi.spyOn(owner.prototype, method).mockImplementation(function (...args) {
    return broken.call(this, sound.bind(this), ...args);
  });
}

const SABOTAGES = {
  'acknowledging before the commit': [
    'acknowledged input is on disk',
    () =>
      sabotage(Committer, 'commit', function (commit, ...args) {
        for (const acknowledge of this.group.acknowledgements.splice(0)) acknowledge();
        commit(...args);
      }),
  ],
  'sending before the commit': [
    'nothing is sent before its commit',
    () => {
      sabotage(Outbox, 'add', function (add, ...args) {
        add(...args);
        this.release();
      });
      sabotage(Delivery, 'route', function (route, event) {
        route(event);
        this.committed();
      });
    },
  ],
  'committing events before the state that made them': [
    'the events are those of an undisturbed run',
    () =>
      sabotage(Store, 'commit', (commit, record, snapshot) => {
        commit({ ...record, state: [] }, snapshot);
        return commit({ ...record, events: [], readings: [] }, snapshot);
      }),
  ],
  "leaving messages' identities out of the commit": [
    'a message that comes again counts once',
    () => sabotage(MessageIdentities, 'takeChanges', (take, limit) => take(limit).slice(0, 0)),
  ],
  'removing an event from the queue before it is sent': [
    'a sink gets each event, or it is counted',
    () =>
      sabotage(Outbox, 'head', function (head, sink, ...args) {
        const entries = head(sink, ...args);
        if (entries.length > 0) this.remove(sink, entries.at(-1).number);
        return entries;
      }),
  ],
  'leaving the open alerts out of a group': [
    'a group loses no alarm',
    () =>
      sabotage(Composer, 'several', (several, open, rest) =>
        several(rest.count > 0 ? [] : open.slice(0, 1), rest),
      ),
  ],
  'not repairing the log': [
    'each event is in events.ndjson once',
    () =>
      sabotage(EventLog, 'follow', (follow, table, added, size) =>
        follow({ find: () => true, after: () => [] }, added, size),
      ),
  ],
  'taking a step of the clock for time that passed': [
    'a silence is timed through stops and steps',
    () =>
      sabotage(Engine, 'step', function (step, from, to) {
        if (to > from) this.advance(to);
        else step(from, to);
      }),
  ],
};

describe('the simulator catches', () => {
  it.each(Object.keys(SABOTAGES))('%s, and the seed replays exactly', { timeout: 600_000 }, async (name) => {
    const [promise, breakIt] = SABOTAGES[name];
    breakIt();
    const caught = ({ breaches }) => breaches.some((breach) => breach.promise === promise);
    let [seed, run] = [1, await simulate(1)];
    while (!caught(run) && seed < SEEDS) run = await simulate(++seed);
    expect(caught(run)).toBe(true);
    expect((await simulate(seed)).trace).toEqual(run.trace);
  });
});
