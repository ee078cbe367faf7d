import { ACTION_KINDS, type DerivedEvent } from '../model/derived-event.js';
import type { StateReader } from '../model/state.js';
import type { StateEvent } from '../sinks/states.js';
import { keyOf, StoredMap } from '../store/stored-map.js';
import { alertKey, deviceNamesOf, isOfEpisode, type Episode, type OpenAlerts } from './open-alerts.js';
import type { RunningSink } from './running-sink.js';

export interface Mute {
  readonly rule: string;
  /** Without a device, the mute covers them all. `GATEWAY/DEVICE` names one gateway's. */
  readonly device?: string;
  /** When the mute ends, in engine time. Without this, it lasts until `unmute`. */
  readonly until?: number;
}

/** The `raised` event of an alert that is still open. */
export interface OpenAlert extends DerivedEvent {
  readonly muted: boolean;
  readonly acknowledged?: Pick<DerivedEvent, 'time' | 'by' | 'note'> | undefined;
}

/** The `raised` event of an alert that cleared before anybody acknowledged it, with the time of that. */
export interface UnseenAlert extends DerivedEvent {
  readonly cleared: string;
}

/**
 * Decides which sink is given which event, and when. A sink's `after` delays an alert. A mute holds back messages, but
 * neither a state nor the end of an alert that the sink was told of. An acknowledgement ends the escalation.
 */
export class SinkRouter {
  readonly mutes: StoredMap<Mute>;
  /** For each alert that is blind, the event that a sink with `states` is given, by `alertKey`. */
  readonly blind: StoredMap<DerivedEvent>;
  readonly #alerts: OpenAlerts;
  readonly #sinks: ReadonlyMap<string, RunningSink>;

  constructor(sinks: ReadonlyMap<string, RunningSink>, alerts: OpenAlerts, read: StateReader) {
    this.#sinks = sinks;
    this.#alerts = alerts;
    this.mutes = new StoredMap('delivery.mutes', read);
    this.blind = new StoredMap('delivery.blind', read);
  }

  /** Returns when the first escalation of this event is due, or `Infinity`. */
  route(event: DerivedEvent, time: number): number {
    const ofEpisode = isOfEpisode(event);
    const episode = ofEpisode ? this.#follow(event, time) : undefined;
    const muted = this.#muted(event) && !ACTION_KINDS.includes(event.kind);
    const answersRaise = episode && (event.kind === 'cleared' || event.kind === 'acknowledged');
    for (const sink of this.#sinks.values()) {
      if (!sink.takes(event) || (ofEpisode && !hasReached(episode, sink))) continue;
      if (sink.targets) sink.targets.follow(this.#wantedState(sink, event));
      else if (answersRaise ? !isWithheld(episode, sink) : !muted) sink.pass(event, time);
    }
    return episode && event.kind === 'raised' ? this.#firstEscalation(episode) : Infinity;
  }

  /** `event` names the alert and its device, and is of the kind `cleared`. */
  setBlind(event: DerivedEvent, blind: boolean): void {
    if (blind) this.blind.set(alertKey(event), event);
    else if (!this.blind.delete(alertKey(event))) return;
    for (const sink of this.#sinks.values())
      if (sink.takes(event)) sink.targets?.follow(this.#wantedState(sink, event));
  }

  nextDue(): number {
    let first = Infinity;
    for (const { until = Infinity } of this.mutes.values()) first = Math.min(first, until);
    for (const episode of this.#alerts.all()) first = Math.min(first, this.#firstEscalation(episode));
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

  /** Ends a mute, and sends the alerts that it held back and that are still open. */
  endMute({ rule, device }: Mute, time: number): void {
    this.mutes.delete(keyOf(rule, device));
    for (const episode of [...this.#alerts.oldestFirst(), ...this.#alerts.notices()]) {
      const { raised } = episode;
      const covered = raised.rule === rule && deviceNamesOf(raised).includes(device);
      if (!covered || this.#muted(raised)) continue;
      const { acknowledged, withheld = [] } = episode;
      // Once somebody has it in hand, it goes only to complete the record of a sink that takes alerts at once.
      const told = [...this.#sinks.values()].filter((sink) =>
        acknowledged ? isWithheld(episode, sink) && !sink.options.after : hasReached(episode, sink),
      );
      if (withheld.length > 0)
        this.#alerts.change(episode, {
          withheld: withheld.filter((name) => !told.some((sink) => sink.name === name)),
        });
      for (const event of acknowledged ? [raised, acknowledged] : [raised])
        for (const sink of told) if (!sink.targets && sink.takes(event)) sink.pass(event, time);
    }
  }

  /** Makes each sink with `states` show the open alerts, after a start or a change of its settings. */
  alignStates(): void {
    for (const sink of this.#sinks.values()) {
      const { targets } = sink;
      if (!targets) continue;
      const open = this.#alerts.oldestFirst(
        (episode) => sink.takes(episode.raised) && hasReached(episode, sink),
      );
      const blind = this.blind.values().filter(sink.takes);
      for (const event of [...targets.followed(), ...blind, ...open.map(({ raised }) => raised)])
        targets.follow(this.#wantedState(sink, event));
    }
  }

  /** Moves the stored times by the amount by which the clock was stepped. */
  shift(by: number): void {
    this.#alerts.shift(by);
    this.mutes.update((mute) => (mute.until === undefined ? mute : { ...mute, until: mute.until + by }));
  }

  status() {
    const shown = ({ raised, acknowledged }: Episode): OpenAlert => ({
      ...raised,
      muted: this.#muted(raised),
      acknowledged: acknowledged && { time: acknowledged.time, by: acknowledged.by, note: acknowledged.note },
    });
    return {
      alerts: this.#alerts.oldestFirst().map(shown),
      notices: this.#alerts.notices().map(shown),
      unacknowledged: this.#alerts
        .unseen()
        .map(({ raised, cleared }): UnseenAlert => ({ ...raised, cleared: cleared! })),
      mutes: this.mutes.values(),
    };
  }

  /** The one place that says which state a sink shows for an alert. `event` is any event of that alert. */
  #wantedState(sink: RunningSink, event: DerivedEvent): StateEvent {
    const episode = this.#alerts.of(event);
    const blind = this.blind.get(alertKey(event));
    if (blind && sink.takes(blind)) return { ...episode?.raised, ...blind, sinkState: 'blind' };
    if (!episode || !sink.takes(episode.raised) || !hasReached(episode, sink))
      return { ...event, kind: 'cleared', sinkState: undefined };
    const { raised, acknowledged } = episode;
    if (!acknowledged || sink.options.states?.acknowledged === undefined) return raised;
    return { ...raised, ...acknowledged, sinkState: 'acknowledged' };
  }

  #follow(event: DerivedEvent, time: number): Episode | undefined {
    if (event.kind === 'cleared') return this.#alerts.close(event);
    if (event.kind === 'acknowledged') return this.#alerts.acknowledge(event);
    if (event.kind === 'reminder') return this.#alerts.of(event);
    const atOnce = [...this.#sinks.values()].filter(
      ({ options }) => !options.after || event.kind === 'fault',
    );
    const reached = atOnce.map(({ name }) => name);
    const withheld = this.#muted(event) ? reached : undefined;
    return this.#alerts.open({ raised: event, since: time, reached, withheld });
  }

  #escalate(upTo: number): void {
    for (const episode of this.#alerts.oldestFirst((open) => this.#firstEscalation(open) <= upTo)) {
      const due = [...this.#sinks.values()].filter(
        (sink) => !hasReached(episode, sink) && episode.since + sink.options.after! <= upTo,
      );
      const { raised, since, reached, withheld = [] } = episode;
      const names = due.map(({ name }) => name);
      const muted = this.#muted(raised);
      this.#alerts.change(episode, {
        reached: [...reached, ...names],
        ...(muted && { withheld: [...withheld, ...names] }),
      });
      for (const sink of due) {
        if (!sink.takes(raised)) continue;
        if (sink.targets) sink.targets.follow(this.#wantedState(sink, raised));
        else if (!muted) sink.pass(raised, since + sink.options.after!);
      }
    }
  }

  #firstEscalation(episode: Episode): number {
    if (episode.acknowledged) return Infinity;
    let soonest = Infinity;
    for (const sink of this.#sinks.values())
      if (!hasReached(episode, sink)) soonest = Math.min(soonest, sink.options.after!);
    return episode.since + soonest;
  }

  #muted(event: DerivedEvent): boolean {
    return (
      this.mutes.size > 0 && deviceNamesOf(event).some((name) => this.mutes.get(keyOf(event.rule, name)))
    );
  }
}

function hasReached(episode: Episode | undefined, { name, options }: RunningSink): boolean {
  return !options.after || !!episode?.reached.includes(name);
}

const isWithheld = ({ withheld }: Episode, { name }: RunningSink) => !!withheld?.includes(name);
