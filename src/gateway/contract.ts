/** What a gateway is given by its owner: the daemon, `replay` or a test. */
import type { DeliveryContext } from '../delivery/context.js';
import type { Acknowledgement } from '../delivery/acknowledgements.js';
import type { Clock } from '../model/clock.js';
import type { Log } from '../model/log.js';
import type { Value } from '../model/reading.js';
import type { MemoryMeter } from '../model/memory.js';
import type { StatefulPart } from '../model/state.js';
import type { SharedTransports } from '../sinks/sink.js';
import type { Message } from '../sources/message.js';
import type { CrashLog } from '../store/crash-log.js';
import type { Store } from '../store/store.js';
import type { ScheduleCommits } from './commit-schedule.js';

export interface GatewayOptions {
  /** The gateway commits to it; its owner closes it. */
  readonly store: Store;
  readonly clock: Clock;
  /** What the system says of its clock: see `Timekeeper`. */
  readonly synchronised: () => boolean | undefined;
  /** How far the wall clock may jump before that counts as a step. */
  readonly stepTolerance: number;
  readonly commits: ScheduleCommits;
  /** The prefix of events' ids. It must be URL-safe, and never used before on this state. */
  readonly seed: string;
  readonly log: Log;
  readonly transports: SharedTransports;
  /** Without it, memory has no budget. */
  readonly memory?: MemoryMeter | undefined;
  /** Without it, no message is set aside for crashing the gateway. */
  readonly crashes?: CrashLog | undefined;
  /** Whether time passes while the gateway works, so that it must not wait for a serial line to be decoded. */
  readonly realTime?: boolean;
  /** A simulated network for the sinks. */
  readonly network?: Pick<DeliveryContext, 'openSink' | 'random'>;
  /** Called with each input as it is handled, in the form that `replay` takes. */
  readonly record?: ((step: RecordedStep) => void) | undefined;
  /** Puts a `reading` or `rejected` event for each input among those that listeners get. */
  readonly echo?: boolean | undefined;
  /** Stores events without their evidence, where nobody can ask for it. */
  readonly withoutEvidence?: boolean;
  /**
   * The state of rules that the owner runs itself, as a fleet's worker does. The gateway then runs none. It commits
   * this state in the place of its engine's, together with the events that the owner gives to `relay`.
   */
  readonly externalRules?: StatefulPart | undefined;
}

/** What `retegate set` asks for, or with no `value`, `retegate unset`. */
export interface SettingChange {
  readonly device: string;
  readonly tag: string;
  readonly value?: Value | undefined;
  readonly duration?: number | undefined;
  readonly by?: string | undefined;
}

/** An alert as JSON, or a rule as SPARQL. */
export interface RuleText {
  readonly name: string;
  readonly kind: 'alert' | 'rule';
  readonly text: string;
}

/** An alert or a rule that was given at run time. */
export interface StoredRule extends RuleText {
  readonly by: string | undefined;
  readonly time: string;
  /** In a `Setup`, why it is not in force. This is never stored. */
  readonly problem?: string;
}

/** What `PUT /rules/NAME` asks for, or with no `rule`, `DELETE`. */
export interface RuleChange {
  readonly name: string;
  readonly rule?: Omit<RuleText, 'name'> | undefined;
  readonly by?: string | undefined;
}

/** One line of a recording: what `run --record` writes and `replay` reads. */
export interface RecordedStep {
  /** Milliseconds since 1970 UTC. */
  readonly at: number;
  readonly source?: string;
  /** Whether the port opened just now, before any `message`. */
  readonly opened?: boolean;
  readonly up?: boolean;
  /** From a serial source, a payload is bytes as they were read. */
  readonly message?: Message;
  readonly update?: string;
  readonly settings?: readonly SettingChange[] | undefined;
  readonly ack?: Acknowledgement | undefined;
  readonly ruleChange?: RuleChange | undefined;
  readonly stop?: boolean;
  /** Whether the clock was stepped to `at`. */
  readonly stepped?: boolean;
}
