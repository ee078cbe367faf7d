import { GATEWAY_RULE, type DerivedEvent } from '../../model/derived-event.js';
import type { StateReader } from '../../model/state.js';
import { alertKey, keyOf, Ledger } from './ledger.js';
import type { Outlet } from './outlet.js';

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
export class Router {
  readonly alerts: Ledger<Episode>;
  readonly mutes: Ledger<Mute>;
  readonly #outlets: ReadonlyMap<string, Outlet>;

  constructor(outlets: ReadonlyMap<string, Outlet>, read: StateReader) {
    this.#outlets = outlets;
    this.alerts = new Ledger('delivery.alerts', read);
    this.mutes = new Ledger('delivery.mutes', read);
  }

  /** Returns when the first escalation of this event is due, or `Infinity`. */
  route(event: DerivedEvent, time: number): number {
    const { kind, rule = GATEWAY_RULE } = event;
    const ofAlert = rule !== GATEWAY_RULE && (kind === 'raised' || kind === 'reminder' || kind === 'cleared');
    const key = ofAlert ? alertKey(event) : '';
    let episode = this.alerts.get(key);
    if (ofAlert && kind === 'raised') {
      const atOnce = [...this.#outlets.values()]
        .filter(({ options }) => !options.after)
        .map(({ name }) => name);
      episode = { since: time, reached: atOnce, ...episode, raised: event };
      this.alerts.set(key, episode);
    } else if (kind === 'cleared') this.alerts.delete(key);

    if (!this.#muted(event))
      for (const outlet of this.#outlets.values())
        if (outlet.takes(event) && (!ofAlert || hasReached(episode, outlet))) outlet.pass(event, time);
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
      for (const outlet of this.#outlets.values())
        if (outlet.takes(raised) && hasReached(episode, outlet)) outlet.pass(raised, time);
    }
    this.alignStates();
  }

  /** Brings the sinks with `states` to the open alerts, but for muted ones, which stay as they were. */
  alignStates(): void {
    for (const outlet of this.#outlets.values()) {
      const { follower } = outlet;
      if (!follower) continue;
      for (const event of follower.followed()) {
        const stands = outlet.takes(event) && (this.alerts.get(alertKey(event)) || this.#muted(event));
        if (event.kind === 'raised' && !stands) follower.follow({ ...event, kind: 'cleared' });
      }
      for (const episode of this.#oldestFirst()) {
        const { raised } = episode;
        if (outlet.takes(raised) && hasReached(episode, outlet) && !this.#muted(raised))
          follower.follow(raised);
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
      const due = [...this.#outlets.values()].filter(
        (outlet) => !hasReached(episode, outlet) && episode.since + outlet.options.after! <= upTo,
      );
      const { raised, since, reached } = episode;
      this.alerts.set(alertKey(raised), {
        raised,
        since,
        reached: [...reached, ...due.map(({ name }) => name)],
      });
      if (this.#muted(raised)) continue;
      for (const outlet of due) if (outlet.takes(raised)) outlet.pass(raised, since + outlet.options.after!);
    }
  }

  #firstEscalation(episode: Episode): number {
    let soonest = Infinity;
    for (const outlet of this.#outlets.values())
      if (!hasReached(episode, outlet)) soonest = Math.min(soonest, outlet.options.after!);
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

function hasReached(episode: Episode | undefined, { name, options }: Outlet): boolean {
  return !options.after || !!episode?.reached.includes(name);
}
