/** Reads the times that people give as `since` and `until`, on the command line and over HTTP. */
import { parseDuration } from '../model/duration.js';
import { instantOfLocal } from '../rdf/local-time.js';
import { readTime } from './time.js';

export const A_TIME = 'a duration such as 1h30m or 7d, or a time such as 2026-03-10 or 2026-03-10T12:00Z';

/** A time that may depend on the present, and on the gateway's time zone. It gives milliseconds since 1970 UTC. */
export type TypedTime = (now: number, zone: string) => number;

const DATE_AND_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d[\d:.]*(?:Z|[+-][01]\d(?::?[0-5]\d)?)?))?$/i;

/** A duration means that long ago, and a time with no offset is in the zone. Returns `undefined` for any other text. */
export function parseTypedTime(text: string): TypedTime | undefined {
  const ago = parseDuration(text);
  if (ago !== undefined) return (now) => now - ago;
  const [, day, timeOfDay = '00:00'] = DATE_AND_TIME.exec(text) ?? [];
  const time = day === undefined ? undefined : readTime(`${day}T${timeOfDay}`);
  if (time === undefined) return undefined;
  return (_now, zone) => (typeof time === 'number' ? time : instantOfLocal(time.local, zone));
}
