/** How the gateway learns of its own memory. All amounts are in bytes. */
export interface MemoryMeter {
  /** The memory of the machine, or of the process's cgroup if that has less. */
  readonly machine: number;
  /** The size of the heap at which the process aborts. */
  readonly heapLimit: number;
  /** What is in use, together with some garbage. It is quick. */
  atMost(): number;
  /** What is in use. It collects all garbage first, which may take a second. */
  exactly(): number;
}
