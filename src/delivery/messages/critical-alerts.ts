import type { Clock } from '../../model/clock.js';
import { GATEWAY_RULE, type DerivedEvent } from '../../model/derived-event.js';
import { urgencyOf } from '../../sinks/messages/wording.js';
import { keyOf } from '../../store/stored-map.js';

/** The alert that a critical event is about, whatever its device. Other events have none. */
export function criticalAlertOf(event: DerivedEvent): string | undefined {
  if (urgencyOf(event) !== 'critical') return undefined;
  return keyOf(event.rule, event.rule === GATEWAY_RULE ? event.values?.alert?.toString() : undefined);
}

/** Knows whether a sink's queue holds a critical alert that the sink has not been told of within its `group`. */
export class CriticalAlerts {
  readonly #clock: Clock;
  readonly #group: number;
  readonly #untold = new Set<string>();
  /** When each alert was last told of, by the monotonic clock. */
  readonly #told = new Map<string, number>();

  constructor(clock: Clock, group: number) {
    this.#clock = clock;
    this.#group = group;
  }

  get anyUntold(): boolean {
    return this.#untold.size > 0;
  }

  queued(event: DerivedEvent): void {
    const alert = criticalAlertOf(event);
    if (alert === undefined) return;
    const now = this.#clock.monotonic();
    for (const [other, time] of this.#told) if (now - time >= this.#group) this.#told.delete(other);
    if (!this.#told.has(alert)) this.#untold.add(alert);
  }

  told(alerts: Iterable<string | undefined>): void {
    for (const alert of alerts) {
      if (alert === undefined) continue;
      this.#untold.delete(alert);
      this.#told.set(alert, this.#clock.monotonic());
    }
  }

  /** The queue is empty, as when its events have expired. */
  emptied(): void {
    this.#untold.clear();
  }
}
