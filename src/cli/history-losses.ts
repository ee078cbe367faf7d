import { isoTime } from '../model/iso-time.js';
import type { TimeRange } from '../store/history/contract.js';
import type { StoreReader } from '../store/reader.js';
import { warn } from './text.js';

/** Without a warning, readings that were thinned or deleted early would look as if they had never come. */
export function warnOfLosses(reader: StoreReader, { since = -Infinity }: TimeRange): void {
  const { thinnedUntil = -Infinity, deletedUntil = -Infinity } = reader.losses();
  const until = Math.max(thinnedUntil, deletedUntil);
  if (until > -Infinity && until >= since)
    warn(
      `warning: the history ran out of room, so some readings up to ${isoTime(until)} are missing here. ` +
        '`retegate report` still covers those that were thinned to summaries',
    );
}
