/** The `fleet` of what `status --json` prints: a public format. */
export interface FleetStatus {
  readonly name: string;
  readonly address: string;
  readonly key: 'device' | 'gateway';
  /** How many partitions the fleet has. */
  readonly of: number;
  /** The digest of the rules in this worker's files. */
  readonly files: string;
  /** Those that this worker runs. */
  readonly partitions: readonly PartitionStatus[];
}

export interface PartitionStatus extends Partial<Following> {
  readonly partition: number;
  /** Of the last message that it has read. */
  readonly sequence: number;
  /** The log's time there. */
  readonly time: string | undefined;
  /** The digest of the rules in force. */
  readonly rules: string | undefined;
}

/** What only a running worker knows. Counts are since its start. */
export interface Following {
  /** `held` while too many results wait to be sent; `stopped` after a fault. */
  readonly state: 'connecting' | 'up' | 'down' | 'held' | 'stopped';
  /** Messages that it has yet to read, as of the last that it heard from the server. */
  readonly lag: number | undefined;
  readonly error: string | undefined;
  readonly readings: number;
  readonly repeats: number;
  readonly rejected: number;
}
