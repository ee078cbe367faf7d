/** What a gateway is given by its owner, and by transports. */
import type { Clock } from '../model/clock.js';
import type { SinkSurroundings } from '../sinks/sink.js';
import type { Store } from '../store/store.js';
import type { ScheduleCommits } from './commit-schedule.js';
import type { DeliveryContext } from '../delivery/delivery.js';
import type { Log } from '../host/log.js';
import type { RuleEngine } from './rule-engine.js';
import type { Step } from './step.js';

export interface GatewayOptions {
  /** The gateway commits to it; its owner closes it. */
  readonly store: Store;
  readonly clock: Clock;
  /** What the system says of its clock: see `Timekeeper`. */
  readonly synchronised: () => boolean | undefined;
  readonly stepTolerance: number;
  readonly commits: ScheduleCommits;
  /** URL-safe, and never used before on this state. */
  readonly seed: string;
  readonly log: Log;
  readonly surroundings: SinkSurroundings;
  /** A simulated network for the sinks. */
  readonly network?: Pick<DeliveryContext, 'openSink' | 'random'>;
  /** Is given each input as it is handled, in the form that `replay` takes. */
  readonly record?: ((step: Step) => void) | undefined;
  /** Puts a `reading` or `rejected` event for each input among those that listeners get. */
  readonly echo?: boolean | undefined;
  /** Stores events without their evidence, where nobody can ask for it. */
  readonly withoutEvidence?: boolean;
  /** In the place of an engine of its own. */
  readonly engine?: RuleEngine | undefined;
}

/** What a transport adds to a message. See `Message` in sources/source.ts. */
export interface Envelope {
  readonly identity?: string | undefined;
  readonly redelivered?: boolean | undefined;
  readonly acknowledge?: (() => void) | undefined;
}
