import type { DerivedEvent } from '../model/derived-event.js';
import { eventTriples } from '../rdf/event-rdf.js';
import { timestampOf, type ZtreamyEvent } from './event.js';

interface Origin {
  readonly id: string;
  readonly gateway: string;
  readonly type: string;
  readonly time: number;
}

/** Builds an event that this gateway originates. It has passed through no stream yet, so it has no aggregators. */
export function ownEvent({ id, gateway, type, time }: Origin, triples: string): ZtreamyEvent {
  return {
    id,
    source: gateway,
    syntax: 'text/n3',
    application: 'retegate',
    aggregators: [],
    type,
    timestamp: timestampOf(time),
    extra: [],
    body: Buffer.from(triples),
  };
}

export function fromDerived(event: DerivedEvent): ZtreamyEvent {
  const { id, gateway, kind, time } = event;
  return ownEvent({ id, gateway, type: kind, time: Date.parse(time) }, eventTriples(event));
}
