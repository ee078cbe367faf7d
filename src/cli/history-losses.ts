import { isoTime } from '../model/iso-time.js';
import type { TimeRange } from '../store/history/contract.js';
import { lostUntil } from '../store/history/losses.js';
import type { StoreReader } from '../store/reader.js';
import { warn } from './text.js';

/** Without a warning, readings that were thinned or deleted early would look as if they had never come. */
export function warnOfLosses(reader: StoreReader, { since = -Infinity }: TimeRange): void {
  const until = lostUntil(reader.losses(), since);
  if (until !== undefined)
    warn(
      `warning: the history ran out of room, so some readings up to ${isoTime(until)} are missing here. ` +
        '`retegate report` still covers those that were thinned to summaries',
    );
}
