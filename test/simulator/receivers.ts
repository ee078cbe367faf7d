/** The far side of each sink, with all that a poor uplink does to a request. */
import { Deferral, Refusal } from '../../src/sinks/sink.js';
import { EXPIRE } from './site.js';

export class Receiver {
  /** Every event that arrived, repeats too, in order. */
  taken = [];
  /** The ids of the events that were sent while the disk failed, which a crash may undo. */
  fromMemory = new Set();
  /** When a request failed, in true time. */
  failures = [];
  downUntil = 0;
  /** Until then it answers 400 to everything, as a server does during a bad deployment. */
  refusingUntil = 0;
  #name;
  #world;
  #account;
  #failureRate;
  #mostEvents;
  #poisonRate;
  #poisoned = new Map();
  /** The ids of the probes that arrived before a sound event which had been refused. Their order is not promised. */
  early = new Set();
  #wronged = new Set();
  #lastRefused;

  constructor(name, world, account) {
    const { random } = world;
    this.#name = name;
    this.#world = world;
    this.#account = account;
    this.#failureRate = random.pick([0, 0.05, 0.3]);
    this.#mostEvents = random.pick([3, Infinity, Infinity]);
    this.#poisonRate = name === 'upstream' ? random.pick([0, 0.02]) : 0;
  }

  /** Whether it answers 400 to every request that holds this event. */
  refuses(event) {
    return this.#poisoned.get(event.id)?.poisoned === true;
  }

  get refused() {
    return [...this.#poisoned.values()].filter(({ poisoned }) => poisoned).map(({ event }) => event);
  }

  /** A `Sink`. Its answers come by the gateway's clock, so that one that has died gets none. */
  open(options, clock) {
    let notBefore = 0;
    return {
      batches: !options.body && !options.states,
      close: async () => {},
      send: (events) => {
        if (this.#world.now < notBefore) this.#world.breach('Retry-After is honoured', this.#name);
        const answer = this.#answer(events);
        this.#world.note(`sink: ${answer.kind}`, `${this.#name} ${events.map(({ id }) => id).join(' ')}`);
        if (answer.kind !== 'taken') this.failures.push(this.#world.now);
        if (answer.kind === 'taken' || answer.kind === 'answer lost') this.taken.push(...events);
        this.#noteOrder(events, answer);
        if (answer.kind !== 'taken' && !answer.error) return new Promise(() => {});
        const latency = this.#world.calm ? 0 : this.#world.random.pick([0, 30, 700]);
        notBefore = this.#world.now + (answer.error?.wait ?? 0);
        return new Promise((resolve, reject) =>
          clock.after(latency, () => (answer.error ? reject(answer.error) : resolve())),
        );
      },
    };
  }

  #answer(events) {
    const world = this.#world;
    for (const event of events) this.#inspect(event);
    if (!world.calm && world.now < this.downUntil) return { kind: 'down', error: new Error('HTTP 503') };
    if (!world.calm && world.now < this.refusingUntil)
      return { kind: 'refuses all', error: new Refusal('HTTP 400') };
    if (world.mishap(this.#failureRate))
      return world.random.pick([
        { kind: 'down', error: new Error('HTTP 500') },
        { kind: 'deferred', error: new Deferral('HTTP 429', world.random.between(1000, 30_000)) },
        { kind: 'request lost' },
        { kind: events.some((event) => this.refuses(event)) ? 'request lost' : 'answer lost' },
      ]);
    if (events.length > this.#mostEvents) return { kind: 'too large', error: new Refusal('HTTP 413') };
    if (events.some((event) => this.refuses(event)))
      return { kind: 'refused', error: new Refusal('HTTP 400') };
    return { kind: 'taken' };
  }

  #noteOrder(events, { kind, error }) {
    const [{ id }] = events;
    const refusedAlone = error instanceof Refusal && events.length === 1;
    if (refusedAlone && !this.refuses(events[0])) this.#wronged.add(id);
    if (kind === 'taken' || kind === 'answer lost') {
      for (const event of events) this.#wronged.delete(event.id);
      if (this.#wronged.size > 0 && (this.#lastRefused ?? id) !== id) this.early.add(id);
    }
    this.#lastRefused = refusedAlone ? id : undefined;
  }

  #inspect(event) {
    const [world, account] = [this.#world, this.#account];
    if (!this.#poisoned.has(event.id))
      this.#poisoned.set(event.id, { event, poisoned: world.mishap(this.#poisonRate) });
    // A relay is told that all is clear before any alert has spoken, and that is no event.
    if (event.kind === 'cleared' && event.rule === undefined) return;
    if (account.failing) this.fromMemory.add(event.id);
    // A group has an id of its own.
    else if (!event.id.startsWith('group-') && !account.isDurable(event))
      world.breach('nothing is sent before its commit', `${this.#name} got ${event.id}`);
    if (this.#name === 'lamp' && world.now - account.events.get(event.id)?.at > EXPIRE)
      world.breach('no command is sent past its `expire`', event.id);
    if (event.rule === 'gateway' && event.values?.sink === this.#name)
      world.breach('no sink is sent faults about itself', event.id);
  }
}
