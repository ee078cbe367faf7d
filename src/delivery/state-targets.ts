import type { DerivedEvent } from '../model/derived-event.js';
import type { SinkOptions } from '../sinks/options.js';
import type { TagsOf } from '../sinks/sink.js';
import { namesIn, scopeOf } from '../sinks/template.js';
import type { DeliveryContext } from './context.js';
import { alertKey } from './open-alerts.js';
import { keyOf, type StoredMap } from '../store/stored-map.js';
import type { OutgoingBatch } from './sender.js';

/** The last `raised` or `cleared` of one alert that was let through to one sink. */
export interface Followed {
  readonly sink: string;
  readonly event: DerivedEvent;
}

/** Every alert's event has these fields, so a template that names them does not make a target for each alert. */
const COMMON_NAMES = ['id', 'time', 'kind', 'message'];

/** One thing that is switched, such as a relay, with the open alerts that share it. */
interface Target {
  readonly open: Map<string, DerivedEvent>;
  cleared: DerivedEvent | undefined;
}

const stateOf = ({ open, cleared }: Target) => open.values().next().value ?? cleared!;

/**
 * What a sink with `states` has to send. Alerts for which its templates name the same rule, device and tags share a
 * target, which is raised while any of them is open: two dark rooms on one lamp do not switch it off for each other.
 */
export class StateTargets {
  readonly #sink: string;
  readonly #stored: StoredMap<Followed>;
  readonly #tags: TagsOf;
  readonly #names: string[];
  readonly #targets = new Map<string, Target>();
  readonly #due = new Set<Target>();
  #uncommitted: boolean;

  constructor(
    sink: string,
    options: SinkOptions,
    tags: TagsOf,
    stored: StoredMap<Followed>,
    context: DeliveryContext,
  ) {
    this.#sink = sink;
    this.#stored = stored;
    this.#tags = tags;
    this.#uncommitted = stored.dirty;
    const { http = '', topic = '', states } = options;
    const particular = (name: string) => !COMMON_NAMES.includes(name);
    this.#names = namesIn([http, topic, states?.cleared ?? '']).filter(particular);
    // A sink with one target starts as cleared, even before any alert has had an event.
    if (this.#names.every((name) => name === 'gateway')) {
      const time = new Date(context.now()).toISOString();
      this.#place({ id: context.newId(), time, gateway: context.gateway, kind: 'cleared' });
    }
    for (const event of this.followed().sort((a, b) => a.time.localeCompare(b.time))) this.#place(event);
  }

  followed(): DerivedEvent[] {
    return this.#stored.values().flatMap(({ sink, event }) => (sink === this.#sink ? [event] : []));
  }

  /** How many targets have not been sent their state. */
  get waiting(): number {
    return this.#due.size;
  }

  follow(event: DerivedEvent): void {
    const key = keyOf(this.#sink, event.rule, event.gateway, event.device);
    const known = this.#stored.get(key)?.event;
    if (known?.id === event.id && known.kind === event.kind) return;
    this.#stored.set(key, { sink: this.#sink, event });
    this.#uncommitted = true;
    this.#place(event);
  }

  committed(): void {
    this.#uncommitted = false;
  }

  sendAgain(): void {
    for (const target of this.#targets.values()) this.#due.add(target);
  }

  next(): OutgoingBatch | undefined {
    const target = this.#due.values().next().value;
    if (!target || this.#uncommitted) return undefined;
    const event = stateOf(target);
    const settle = () => {
      if (stateOf(target).kind === event.kind) this.#due.delete(target);
    };
    return { events: [event], timeLeft: Infinity, settle };
  }

  #place(event: DerivedEvent): void {
    const { id, time, gateway, kind, rule, device } = event;
    // The scope leaves out the event's values, which differ between a raise and its clear.
    const scope = scopeOf({ id, time, gateway, kind, rule, device }, this.#tags);
    const address = JSON.stringify(this.#names.map(scope));
    let target = this.#targets.get(address);
    const before = target && stateOf(target).kind;
    if (!target) this.#targets.set(address, (target = { open: new Map(), cleared: undefined }));
    if (kind === 'raised') target.open.set(alertKey(event), event);
    else {
      target.open.delete(alertKey(event));
      target.cleared = event;
    }
    if (stateOf(target).kind !== before) this.#due.add(target);
  }
}
