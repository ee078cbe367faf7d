import type { DerivedEvent, Severity } from '../../model/derived-event.js';
import type { Value } from '../../model/reading.js';

/** How things stand at a gateway now, for a sink that shows that in place of sending events. */
export interface SiteView {
  readonly alerts: readonly AlertView[];
  readonly properties: readonly PropertyView[];
}

/** One alert that can stay open, for one of its devices if it has any. */
export interface AlertView {
  readonly rule: string;
  readonly device: string | undefined;
  readonly severity: Severity;
  /** Why the gateway cannot tell whether the condition holds, if it cannot. */
  readonly doubt: string | undefined;
  /** The events of its episode, while it is open. */
  readonly raised?: DerivedEvent | undefined;
  readonly acknowledged?: DerivedEvent | undefined;
}

export interface PropertyView {
  readonly device: string;
  readonly property: string;
  readonly value: Value;
  readonly unit: string | undefined;
  /** Whether the value is out of date: it has expired, its source is down, or its readings have failed or stopped. */
  readonly stale: boolean;
}
