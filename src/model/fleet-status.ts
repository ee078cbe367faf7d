/** The `fleet` of what `status --json` prints: a public format. */
export interface FleetStatus {
  readonly name: string;
  readonly address: string;
  readonly key: 'device' | 'gateway';
  /** How many partitions the fleet has. */
  readonly of: number;
  /** The digest of the rules in this worker's files. */
  readonly files: string;
  /** The partitions that this worker runs. */
  readonly partitions: readonly PartitionStatus[];
}

export interface PartitionStatus extends Partial<ReaderStatus> {
  readonly partition: number;
  /** The number of the last message that the partition has read from its log. */
  readonly sequence: number;
  /** The log's time at that message. */
  readonly time: string | undefined;
  /** The digest of the rules in force. */
  readonly rules: string | undefined;
}

/** The part of a partition's status that only a running worker knows. Counts are since the worker started. */
export interface ReaderStatus {
  /** `held` while too many results wait to be sent; `stopped` after a fault. */
  readonly state: 'connecting' | 'up' | 'down' | 'held' | 'stopped';
  /** How many messages are still unread, as the server last reported. */
  readonly lag: number | undefined;
  readonly error: string | undefined;
  readonly readings: number;
  readonly repeats: number;
  readonly rejected: number;
}
