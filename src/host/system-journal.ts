import { fstatSync } from 'node:fs';

const PRIORITIES = { error: '<3>', warn: '<4>', info: '<6>' } as const;

/** A service's children inherit $JOURNAL_STREAM even if their output goes elsewhere, so it is compared with stderr. */
function stderrIsJournal(): boolean {
  if (!process.env.JOURNAL_STREAM) return false;
  const { dev, ino } = fstatSync(2, { bigint: true });
  return process.env.JOURNAL_STREAM === `${dev}:${ino}`;
}

export const LOGS_TO_JOURNAL = stderrIsJournal();

/** What a line on stderr begins with, so that `journalctl` can colour and filter it. Empty outside the journal. */
export const journalPriority = (level: keyof typeof PRIORITIES) => (LOGS_TO_JOURNAL ? PRIORITIES[level] : '');
