/** Which of the events that a sink has set aside may be sent again. */
import type { DerivedEvent } from '../model/derived-event.js';
import type { SinkOptions } from '../sinks/options.js';
import { isCommandSink } from '../sinks/selection.js';
import type { TagsOf } from '../sinks/sink.js';
import { namesIn, scopeOf } from '../sinks/template.js';
import { keyOf } from '../store/stored-map.js';
import { alertKey } from './open-alerts.js';

/** Which events `resend` queues: those that are not outdated, all, or none, in which case it deletes them. */
export const RESEND_CHOICES = ['current', 'all', 'discard'] as const;
export type ResendChoice = (typeof RESEND_CHOICES)[number];

/** What became of the events that a sink had set aside. */
export interface ResendReport {
  readonly queued: number;
  /** Those that stay set aside, because a later event has taken their place. */
  readonly outdated: number;
  readonly discarded: number;
}

/** Only these names tell one thing that is switched from another. The others may carry the command itself. */
const NAMES_A_TARGET = /^(device|gateway)$/;

/**
 * Gives the test for those of `events` that would undo a later event if they were sent now. `later` yields the events
 * that the sink takes, newest first. An event that is not found in it counts as outdated, since that cannot be ruled out.
 */
export function outdatedAmong(
  events: readonly DerivedEvent[],
  options: SinkOptions,
  tags: TagsOf,
  later: Iterable<DerivedEvent>,
): (event: DerivedEvent) => boolean {
  const { http, topic, subject, body, retain, fleet } = options;
  // A fleet's workers take a reading that comes after a newer one for a repeat.
  if (fleet !== undefined) return ({ kind }) => kind === 'reading';
  const switches = isCommandSink(options) || retain === true;
  // A receiver of whole events can put them in order by their times.
  if (!switches && body === undefined && namesIn(http).length === 0) return () => false;

  const names = namesIn([http ?? '', topic ?? '', subject ?? '']).filter((name) => NAMES_A_TARGET.test(name));
  const targetOf = (event: DerivedEvent) =>
    switches || event.kind === 'match'
      ? JSON.stringify(names.map(scopeOf(event, tags)))
      : keyOf(alertKey(event), event.source, event.values?.sink?.toString());

  const sought = new Set(events.flatMap(({ id, kind }) => (kind === 'reading' ? [] : [id])));
  const [current, targets] = [new Set<string>(), new Set<string>()];
  for (const event of later) {
    if (sought.size === 0) break;
    const target = targetOf(event);
    if (sought.delete(event.id) && !targets.has(target)) current.add(event.id);
    targets.add(target);
  }
  return ({ id, kind }) => (kind === 'reading' ? switches : !current.has(id));
}
