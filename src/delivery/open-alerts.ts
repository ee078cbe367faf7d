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
  /** The sinks from which a mute has so far kept the `raised` event. */
  readonly withheld?: readonly string[];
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
  open(begun: Episode): Episode {
    const { raised } = begun;
    const episode = { ...(this.of(raised) ?? begun), raised };
    this.#episodes.set(alertKey(raised), episode);
    return episode;
  }

  /** Returns the episode that has ended, if there was one. */
  close(cleared: DerivedEvent): Episode | undefined {
    const episode = this.of(cleared);
    this.#episodes.delete(alertKey(cleared));
    return episode;
  }

  change(episode: Episode, changes: Partial<Episode>): Episode {
    const changed = { ...episode, ...changes };
    this.#episodes.set(alertKey(episode.raised), changed);
    return changed;
  }

  /** Gives a renamed sink the place that it had in each episode. */
  renameSink(from: string, to: string): void {
    const renamed = (sinks: readonly string[]) => sinks.map((sink) => (sink === from ? to : sink));
    for (const episode of this.all()) {
      const { reached, withheld } = episode;
      if (reached.includes(from))
        this.change(episode, { reached: renamed(reached), withheld: withheld && renamed(withheld) });
    }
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
