/** The faults that say, once each, that the history was thinned or deleted before its time. */
import { GATEWAY_RULE, type DerivedEvent } from '../../model/derived-event.js';
import { isoTime } from '../../model/iso-time.js';
import type { Notice } from '../commit.js';
import type { Totals } from './totals.js';

const LOSSES = {
  thinned: 'are thinned to summaries of each hour or day',
  deleted: 'are deleted',
} as const;

export type Loss = keyof typeof LOSSES;

/** The loss that an event is the fault for, if any. */
export const lossOf = ({ rule, reason = '' }: DerivedEvent) =>
  rule === GATEWAY_RULE && Object.hasOwn(LOSSES, reason) ? (reason as Loss) : undefined;

export function untoldLosses(totals: Totals): (Notice & { reason: Loss })[] {
  return (Object.keys(LOSSES) as Loss[]).flatMap((reason) => {
    const time = totals[`${reason}Until`];
    if (time === null || totals[`${reason}Told`]) return [];
    const until = isoTime(time);
    const message =
      `the history has reached limits.history, or its disk is nearly full, so its oldest records ${LOSSES[reason]} ` +
      `sooner than \`history\` says: so far, some up to ${until}. This goes on, and is said only once. ` +
      'Take a backup now, and raise the limit or make room on the disk';
    return { rule: GATEWAY_RULE, kind: 'fault', severity: 'warning', reason, values: { until }, message };
  });
}

/** The time up to which readings were thinned or deleted for want of room, if that reaches `since`. */
export function lostUntil(
  { thinnedUntil, deletedUntil }: Record<'thinnedUntil' | 'deletedUntil', number | null | undefined>,
  since: number,
): number | undefined {
  const until = Math.max(thinnedUntil ?? -Infinity, deletedUntil ?? -Infinity);
  return until > -Infinity && until >= since ? until : undefined;
}
