import type { InputEvent } from '../engine/contract.js';
import type { DerivedEvent } from '../model/derived-event.js';
import type { Term } from '../rdf/term.js';
import type { StoredEvent, StoredReading } from '../store/commit.js';

/** Hears of things after their commit, in order. It must not call back into the gateway, but for `status`. */
export interface GatewayListener {
  events?(events: readonly DerivedEvent[]): void;
  readings?(readings: readonly StoredReading[]): void;
  /** Each event that a source gave and the rules took. */
  sourceEvent?(event: InputEvent): void;
  /** Each `graph` event of a registered CONSTRUCT, which `events` has been given too. */
  streamEvent?(stream: Term, event: DerivedEvent): void;
}

/** What the ticks since the last commit have produced, and may not be seen outside until the next. */
export class CommitGroup {
  readonly stored: StoredEvent[] = [];
  readonly announced: DerivedEvent[] = [];
  readonly readings: StoredReading[] = [];
  readonly sourceEvents: InputEvent[] = [];
  readonly streamEvents: [Term, DerivedEvent][] = [];
  /** In the order of arrival. */
  readonly acknowledgements: (() => void)[] = [];

  get size(): number {
    return (
      this.announced.length + this.readings.length + this.sourceEvents.length + this.acknowledgements.length
    );
  }

  announce(listener: GatewayListener): void {
    if (this.readings.length > 0) listener.readings?.(this.readings);
    for (const event of this.sourceEvents) listener.sourceEvent?.(event);
    if (this.announced.length > 0) listener.events?.(this.announced);
    for (const [stream, event] of this.streamEvents) listener.streamEvent?.(stream, event);
  }
}
