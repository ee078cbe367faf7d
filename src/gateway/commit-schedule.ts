import type { Clock } from '../model/clock.js';

/** Decides when to commit. `replay` has one that never does, and commits in large groups itself. */
export interface CommitSchedule {
  /** Asks for a commit at once, because a derived event or a sender waits. Ticks that end before it starts share it. */
  soon(): void;
  /** Asks for a commit within `delay`. Nobody waits for it, and fewer commits spare the SD card. */
  within(delay: number): void;
  /** Cancels the pending requests, because a commit is starting. */
  reset(): void;
}

export type ScheduleCommits = (commit: () => void) => CommitSchedule;

export const noCommits: ScheduleCommits = () => ({ soon() {}, within() {}, reset() {} });

/** `defer` runs its argument once the input that has already been read is handled. */
export function groupCommits(clock: Clock, defer: (run: () => void) => void): ScheduleCommits {
  return (commit) => {
    let urgent = false;
    let shortest = Infinity;
    const cancelWaits: (() => void)[] = [];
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
        if (urgent || delay >= shortest) return;
        shortest = delay;
        cancelWaits.push(clock.after(delay, commit));
      },
      reset() {
        urgent = false;
        shortest = Infinity;
        for (const cancel of cancelWaits.splice(0)) cancel();
      },
    };
  };
}
