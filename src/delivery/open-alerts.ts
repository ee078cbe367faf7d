import { GATEWAY_RULE, type DerivedEvent } from '../model/derived-event.js';
import type { StatefulPart, StateReader } from '../model/state.js';
import { keyOf, StoredMap } from '../store/stored-map.js';

/** An alert from its `raised` event until its `cleared`. */
export interface Episode {
  readonly raised: DerivedEvent;
  /** The time of the raise, moved by each step of the clock. */
  readonly since: number;
  /** The sinks that have been told of it, or would have been but for their `rules` or a mute. */
  readonly reached: readonly string[];
}

/** Events may come from several gateways, which can each have a device of one name. */
export const alertKey = ({ rule, gateway, device }: DerivedEvent) => keyOf(rule, gateway, device);

export const isAlertEvent = ({ kind, rule = GATEWAY_RULE }: DerivedEvent) =>
  rule !== GATEWAY_RULE && (kind === 'raised' || kind === 'reminder' || kind === 'cleared');

/**
 * The owner of the open alerts: `status`, the page, escalation, mutes and `states` all ask here, and whatever people
 * do about an alert belongs on its `Episode`.
 *
 * Only a `raised` event opens an alert and only a `cleared` closes it, whether it comes from an alert, a SPARQL rule or
 * a fleet. The graph `rg:alerts` is how an alert's rules show those same events to other rules, in the tick that makes
 * them. Nothing but rules can write that graph, and nothing outside the engine reads it.
 */
export class OpenAlerts {
  readonly #episodes: StoredMap<Episode>;

  constructor(read: StateReader) {
    this.#episodes = new StoredMap('delivery.alerts', read);
  }

  get state(): StatefulPart {
    return this.#episodes;
  }

  /** The open episode of this event's rule and device. */
  of(event: DerivedEvent): Episode | undefined {
    return this.#episodes.get(alertKey(event));
  }

  /** An alert that is raised again while it is open keeps its episode. */
  open(raised: DerivedEvent, since: number, reached: readonly string[]): Episode {
    const episode = { since, reached, ...this.of(raised), raised };
    this.#episodes.set(alertKey(raised), episode);
    return episode;
  }

  /** Returns the episode that has ended, if there was one. */
  close(cleared: DerivedEvent): Episode | undefined {
    const episode = this.of(cleared);
    this.#episodes.delete(alertKey(cleared));
    return episode;
  }

  addReached(episode: Episode, sinks: readonly string[]): void {
    this.#episodes.set(alertKey(episode.raised), { ...episode, reached: [...episode.reached, ...sinks] });
  }

  all(): Episode[] {
    return this.#episodes.values();
  }

  /** The open episodes, oldest first. Equal times are ordered by key, since a restart loads them in no set order. */
  oldestFirst(wanted: (episode: Episode) => boolean = () => true): Episode[] {
    return this.#episodes
      .entries()
      .filter(([, episode]) => wanted(episode))
      .sort(([aKey, a], [bKey, b]) => a.since - b.since || (aKey < bKey ? -1 : 1))
      .map(([, episode]) => episode);
  }

  /** Moves the stored times by the amount by which the clock was stepped. */
  shift(by: number): void {
    this.#episodes.update((episode) => ({ ...episode, since: episode.since + by }));
  }
}
