import type { Engine } from '../engine/engine.js';
import type { FleetStatus } from '../model/fleet-status.js';
import type { Setup } from './setup.js';

type Driven = 'ingest' | 'update' | 'reload' | 'advance' | 'nextDue' | 'step' | 'setSourceUp' | 'takeEvents';
type Stored = 'dirty' | 'takeChanges' | 'snapshot';
type Seen = 'latest' | 'allLatest' | 'quads' | 'timers' | 'rules' | 'plan' | 'counts';

/** What a gateway needs of its engine. A fleet's worker puts its partitions in that place. */
export interface RuleEngine extends Pick<Engine, Driven | Stored | Seen> {
  /** The rules that run, which on a worker need not be those of its files. */
  inForce?(): Setup;
  fleet?(): FleetStatus;
}
