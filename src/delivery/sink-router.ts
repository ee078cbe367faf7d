import { GATEWAY_RULE, type DerivedEvent } from '../model/derived-event.js';
import type { StateReader } from '../model/state.js';
import { alertKey, keyOf, StoredMap } from '../store/stored-map.js';
import type { RunningSink } from './running-sink.js';

export interface Mute {
  readonly rule: string;
  /** Without one, every device. `GATEWAY/DEVICE` names one gateway's. */
  readonly device?: string;
  /** In engine time. Without one, it lasts until `unmute`. */
  readonly until?: number;
}

/** The `raised` event of an alert that is still open. */
export interface OpenAlert extends DerivedEvent {
  readonly muted: boolean;
}

interface Episode {
  readonly raised: DerivedEvent;
  /** The time of the raise, moved by each step of the clock. */
  readonly since: number;
  /** The sinks whose `after`, if they have one, it has outlasted. */
  readonly reached: readonly string[];
}

/** Decides which sink is given which event, and when: open alerts, escalation and mutes. */
export class SinkRouter {
  readonly alerts: StoredMap<Episode>;
  readonly mutes: StoredMap<Mute>;
  readonly #sinks: ReadonlyMap<string, RunningSink>;

  constructor(sinks: ReadonlyMap<string, RunningSink>, read: StateReader) {
    this.#sinks = sinks;
    this.alerts = new StoredMap('delivery.alerts', read);
    this.mutes = new StoredMap('delivery.mutes', read);
  }

  /** Returns when the first escalation of this event is due, or `Infinity`. */
  route(event: DerivedEvent, time: number): number {
    const { kind, rule = GATEWAY_RULE } = event;
    const ofAlert = rule !== GATEWAY_RULE && (kind === 'raised' || kind === 'reminder' || kind === 'cleared');
    const key = ofAlert ? alertKey(event) : '';
    let episode = this.alerts.get(key);
    if (ofAlert && kind === 'raised') {
      const atOnce = [...this.#sinks.values()]
        .filter(({ options }) => !options.after)
        .map(({ name }) => name);
      episode = { since: time, reached: atOnce, ...episode, raised: event };
      this.alerts.set(key, episode);
    } else if (kind === 'cleared') this.alerts.delete(key);

    if (!this.#muted(event))
      for (const sink of this.#sinks.values())
        if (sink.takes(event) && (!ofAlert || hasReached(episode, sink))) sink.pass(event, time);
    return episode && kind === 'raised' ? this.#firstEscalation(episode) : Infinity;
  }

  nextDue(): number {
    let first = Infinity;
    for (const { until = Infinity } of this.mutes.values()) first = Math.min(first, until);
    for (const episode of this.alerts.values()) first = Math.min(first, this.#firstEscalation(episode));
    return first;
  }

  runDue(upTo: number): void {
    const ended = this.mutes.values().filter(({ until = Infinity }) => until <= upTo);
    for (const mute of ended.sort((a, b) => a.until! - b.until!)) {
      this.#escalate(mute.until!);
      this.endMute(mute, mute.until!);
    }
    this.#escalate(upTo);
  }

  /** Sends the alerts that it covered and that are still open. */
  endMute({ rule, device }: Mute, time: number): void {
    this.mutes.delete(keyOf(rule, device));
    for (const episode of this.#oldestFirst()) {
      const { raised } = episode;
      const covered = raised.rule === rule && namesOf(raised).includes(device);
      if (!covered || this.#muted(raised)) continue;
      for (const sink of this.#sinks.values())
        if (sink.takes(raised) && hasReached(episode, sink)) sink.pass(raised, time);
    }
    this.alignStates();
  }

  /** Brings the sinks with `states` to the open alerts, but for muted ones, which stay as they were. */
  alignStates(): void {
    for (const sink of this.#sinks.values()) {
      const { targets } = sink;
      if (!targets) continue;
      for (const event of targets.followed()) {
        const stands = sink.takes(event) && (this.alerts.get(alertKey(event)) || this.#muted(event));
        if (event.kind === 'raised' && !stands) targets.follow({ ...event, kind: 'cleared' });
      }
      for (const episode of this.#oldestFirst()) {
        const { raised } = episode;
        if (sink.takes(raised) && hasReached(episode, sink) && !this.#muted(raised)) targets.follow(raised);
      }
    }
  }

  shift(by: number): void {
    for (const [key, episode] of this.alerts.entries())
      this.alerts.set(key, { ...episode, since: episode.since + by });
    for (const [key, mute] of this.mutes.entries())
      if (mute.until !== undefined) this.mutes.set(key, { ...mute, until: mute.until + by });
  }

  openAlerts(): OpenAlert[] {
    return this.#oldestFirst().map(({ raised }) => ({ ...raised, muted: this.#muted(raised) }));
  }

  #escalate(upTo: number): void {
    for (const episode of this.#oldestFirst((open) => this.#firstEscalation(open) <= upTo)) {
      const due = [...this.#sinks.values()].filter(
        (sink) => !hasReached(episode, sink) && episode.since + sink.options.after! <= upTo,
      );
      const { raised, since, reached } = episode;
      this.alerts.set(alertKey(raised), {
        raised,
        since,
        reached: [...reached, ...due.map(({ name }) => name)],
      });
      if (this.#muted(raised)) continue;
      for (const sink of due) if (sink.takes(raised)) sink.pass(raised, since + sink.options.after!);
    }
  }

  #firstEscalation(episode: Episode): number {
    let soonest = Infinity;
    for (const sink of this.#sinks.values())
      if (!hasReached(episode, sink)) soonest = Math.min(soonest, sink.options.after!);
    return episode.since + soonest;
  }

  /** Ties go by key, since a restart loads the alerts in no set order. */
  #oldestFirst(wanted: (episode: Episode) => boolean = () => true): Episode[] {
    return this.alerts
      .entries()
      .filter(([, episode]) => wanted(episode))
      .sort(([aKey, a], [bKey, b]) => a.since - b.since || (aKey < bKey ? -1 : 1))
      .map(([, episode]) => episode);
  }

  #muted(event: DerivedEvent): boolean {
    return this.mutes.size > 0 && namesOf(event).some((name) => this.mutes.get(keyOf(event.rule, name)));
  }
}

/** Each `device` of a mute that covers the event. */
function namesOf({ gateway, device }: DerivedEvent): (string | undefined)[] {
  return device === undefined ? [undefined] : [undefined, device, `${gateway}/${device}`];
}

function hasReached(episode: Episode | undefined, { name, options }: RunningSink): boolean {
  return !options.after || !!episode?.reached.includes(name);
}
