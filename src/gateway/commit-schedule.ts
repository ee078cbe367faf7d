import type { Clock } from '../model/clock.js';

/** Decides when to commit. `replay` has one that never does, and commits in large groups itself. */
export interface CommitSchedule {
  /** A derived event or a sender is waiting. Ticks that settle before the commit starts share it. */
  soon(): void;
  /** Nobody is waiting: within this long will do, which spares the card. */
  within(delay: number): void;
  /** A commit is starting, so what was asked for is done. */
  reset(): void;
}

export type ScheduleCommits = (commit: () => void) => CommitSchedule;

export const noCommits: ScheduleCommits = () => ({ soon() {}, within() {}, reset() {} });

/** `defer` runs its argument once the input that has already been read is handled. */
export function groupCommits(clock: Clock, defer: (run: () => void) => void): ScheduleCommits {
  return (commit) => {
    let urgent = false;
    let cancelWait: (() => void) | undefined;
    const commitIfUrgent = () => {
      if (urgent) commit();
    };
    return {
      soon() {
        if (urgent) return;
        urgent = true;
        defer(commitIfUrgent);
      },
      within(delay) {
        if (!urgent) cancelWait ??= clock.after(delay, commit);
      },
      reset() {
        urgent = false;
        cancelWait?.();
        cancelWait = undefined;
      },
    };
  };
}
