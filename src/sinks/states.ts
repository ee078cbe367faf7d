import type { DerivedEvent } from '../model/derived-event.js';

/** The keys of a sink's `states`. */
export const SINK_STATES = ['stopped', 'raised', 'acknowledged', 'blind', 'cleared'] as const;
export type SinkState = (typeof SINK_STATES)[number];

/** What a sink with `states` is given to send: an event for its templates' names, and the state to show. */
export interface StateEvent extends DerivedEvent {
  /** Without it, the state is the event's kind. */
  readonly sinkState?: SinkState;
}

type Templates = Partial<Record<SinkState, unknown>> | undefined;

/**
 * When alerts share a target, it shows the first of these that any of them is in. A `blind` with a text of its own may
 * sound a siren, which another alert's acknowledgement must not silence. Without one, it would switch the target off.
 */
export const precedence = (states: Templates): readonly SinkState[] =>
  states?.blind === undefined ? SINK_STATES : ['stopped', 'raised', 'blind', 'acknowledged', 'cleared'];

/** The state for an alert that is blind. A sink that has both texts is silenced when the device's notice is acknowledged. */
export const blindState = (states: Templates, acknowledged: boolean): SinkState =>
  acknowledged && states?.blind !== undefined && states.acknowledged !== undefined ? 'acknowledged' : 'blind';

export const stateOf = ({ sinkState, kind }: StateEvent): SinkState =>
  sinkState ?? (kind === 'raised' ? 'raised' : 'cleared');
