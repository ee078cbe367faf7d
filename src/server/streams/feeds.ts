/** Where a stream's events come from: the event log, or the events that are kept of a source. */
import type { Gateway } from '../../gateway/gateway.js';
import type { Setup } from '../../gateway/setup.js';
import type { KeptEvent } from '../../gateway/source-streams.js';
import type { DerivedEvent } from '../../model/derived-event.js';
import { streamIri } from '../../rdf/vocabulary.js';

export type StreamEvent = DerivedEvent | KeptEvent;

/** The events behind a stream. All of them have been committed, and announced to the gateway's listeners. */
export interface StreamFeed {
  /** Up to `count` events after the one with this id, oldest first; from the oldest if that is not kept. */
  after(id: string | undefined, count: number): readonly StreamEvent[];
  newestFirst(): Iterable<StreamEvent>;
  /** Whether an event of the feed is on the stream. Those that are not still serve as positions. */
  carries(event: StreamEvent): boolean;
}

export function derivedFeed({ store }: Gateway): StreamFeed {
  return {
    after: (id, count) => store.eventsAfter(id, count),
    newestFirst: () => store.eventsNewestFirst(),
    carries: () => true,
  };
}

/** The rules that REGISTER a stream, which is named as in `stream:NAME` or by its whole IRI. */
export function rulesRegistering({ program }: Setup, name: string): string[] {
  const iris = [streamIri(name).value, name];
  return program.rules
    .filter(({ operation }) => 'registered' in operation && iris.includes(operation.registered?.value ?? ' '))
    .map((rule) => rule.reportsAs ?? rule.name);
}

export function registeredFeed(gateway: Gateway, name: string): StreamFeed {
  let known: { setup: Setup; rules: string[] } | undefined;
  return {
    ...derivedFeed(gateway),
    carries(event) {
      const { setup } = gateway;
      if (known?.setup !== setup) known = { setup, rules: rulesRegistering(setup, name) };
      return 'kind' in event && event.kind !== 'fault' && known.rules.includes(event.rule ?? '');
    },
  };
}

export function sourceFeed({ streams }: Gateway, name: string): StreamFeed {
  return {
    after(id, count) {
      const kept = streams.of(name);
      const first = kept.findLastIndex((event) => event.id === id) + 1;
      return kept.slice(first, first + count);
    },
    newestFirst: () => streams.of(name).toReversed(),
    carries: () => true,
  };
}
