import type { DerivedEvent } from '../model/derived-event.js';
import { eventIri, eventTriples } from '../rdf/event-rdf.js';
import { termText } from '../rdf/nquads.js';
import { fromDerived } from '../ztreamy/derived.js';
import { EVENT_TYPE } from '../ztreamy/event.js';
import { writeNative } from '../ztreamy/native.js';
import type { Encoding } from './sink.js';

const oneAfterAnother = (contentType: string, single: (event: DerivedEvent) => string): Encoding => ({
  contentType,
  single,
  batch: (events) => events.map(single).join(''),
});

export const ztreamy = oneAfterAnother(EVENT_TYPE, (event) => writeNative(fromDerived(event)).toString());

/** One named graph for each event, so that a receiver can tell them apart, and a retry from a new event. */
export const trig = oneAfterAnother(
  'application/trig',
  (event) => `${termText(eventIri(event.id))} {\n${eventTriples(event)}}\n`,
);
