import type { DerivedEvent } from '../model/derived-event.js';

/** The keys of a sink's `states`. When alerts share a target, it shows the first of these that any of them is in. */
export const SINK_STATES = ['stopped', 'raised', 'acknowledged', 'blind', 'cleared'] as const;
export type SinkState = (typeof SINK_STATES)[number];

/** What a sink with `states` is given to send: an event for its templates' names, and the state to show. */
export interface StateEvent extends DerivedEvent {
  /** Without it, the state is the event's kind. */
  readonly sinkState?: SinkState;
}

export const stateOf = ({ sinkState, kind }: StateEvent): SinkState =>
  sinkState ?? (kind === 'raised' ? 'raised' : 'cleared');
