/** Local times as text, by the codes of `strftime`. Names are in English, like all the gateway's messages. */
import { localOf } from '../../rdf/local-time.js';

const DAYS = 'Sun Mon Tue Wed Thu Fri Sat'.split(' ');
const MONTHS = 'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec'.split(' ');

const padded = (amount: number) => String(amount).padStart(2, '0');

/** `local` holds the local date and time in its UTC fields. */
const CODES: Record<string, (local: Date, instant: number, zone: string) => string> = {
  '%Y': (local) => String(local.getUTCFullYear()),
  '%m': (local) => padded(local.getUTCMonth() + 1),
  '%d': (local) => padded(local.getUTCDate()),
  '%e': (local) => String(local.getUTCDate()),
  '%H': (local) => padded(local.getUTCHours()),
  '%I': (local) => padded(local.getUTCHours() % 12 || 12),
  '%p': (local) => (local.getUTCHours() < 12 ? 'AM' : 'PM'),
  '%M': (local) => padded(local.getUTCMinutes()),
  '%S': (local) => padded(local.getUTCSeconds()),
  '%a': (local) => DAYS[local.getUTCDay()]!,
  '%b': (local) => MONTHS[local.getUTCMonth()]!,
  '%F': (local) => local.toISOString().slice(0, 10),
  '%T': (local) => local.toISOString().slice(11, 19),
  '%Z': (_, instant, timeZone) =>
    new Intl.DateTimeFormat('en-GB', { timeZone, timeZoneName: 'short' })
      .formatToParts(instant)
      .find(({ type }) => type === 'timeZoneName')!.value,
  '%%': () => '%',
};

export const TIME_CODES = Object.keys(CODES);

export const unknownCodeIn = (format: string) => format.match(/%.?/g)?.find((code) => !CODES[code]);

/** Gives `undefined` unless `time` is an ISO 8601 date and time with an offset. */
export function formatTime(time: unknown, format: string, zone: string): string | undefined {
  const isIso = typeof time === 'string' && /^\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)$/.test(time);
  const instant = isIso ? Date.parse(time) : NaN;
  if (Number.isNaN(instant)) return undefined;
  const local = new Date(localOf(instant, zone));
  return format.replace(/%./g, (code) => CODES[code]?.(local, instant, zone) ?? code);
}
