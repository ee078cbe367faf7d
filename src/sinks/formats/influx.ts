/**
 * Events as InfluxDB's line protocol. InfluxDB fixes a field's type at its first value and refuses any other, so the type
 * of a value chooses its field: numbers and booleans are floats in `value`, and text is a string in `text`.
 */
import { hash } from 'node:crypto';
import type { DerivedEvent } from '../../model/derived-event.js';
import type { Value } from '../../model/reading.js';

/** No property has a dot in its name, so no reading can land in this measurement. */
const EVENTS = 'retegate.events';
const NANOSECONDS = 1_000_000n;

type Pairs = Readonly<Record<string, string | number | undefined>>;

/** One line, with its line break. The same event always gives the same point, so a retry overwrites and adds nothing. */
export function influxLine(event: DerivedEvent): string {
  const { id, gateway, device, kind, rule, severity, source, property, value, unit } = event;
  const time = BigInt(Date.parse(event.time)) * NANOSECONDS;
  if (kind === 'reading')
    return line(property!, { device, gateway, unit }, { ...typed('', value!), clock: event.clock }, time);

  const { message, reason, tag, by, note, rdf, clock, values = {} } = event;
  const fields: Pairs = { id, message, reason, tag, by, note, rdf, clock };
  for (const [name, item] of Object.entries(values)) Object.assign(fields, typed(`${name}.`, item));
  return line(EVENTS, { device, gateway, kind, rule, severity, source }, fields, time + offsetOf(id));
}

const typed = (prefix: string, value: Value): Pairs =>
  typeof value === 'string' ? { [`${prefix}text`]: value } : { [`${prefix}value`]: Number(value) };

/** InfluxDB merges points that have the same tags and time. The count that ends an id keeps one tick's events apart. */
function offsetOf(id: string): bigint {
  const [, run = '', count = ''] = /^(.*?)(\d{0,15})$/s.exec(id)!;
  return (BigInt(`0x${hash('sha256', run).slice(0, 8)}`) + BigInt(count)) % NANOSECONDS;
}

function line(measurement: string, tags: Pairs, fields: Pairs, time: bigint): string {
  const tagSet = Object.entries(tags).flatMap(([key, text]) => (text ? `${key}=${name(String(text))}` : []));
  const fieldSet = Object.entries(fields).flatMap(([key, value]) =>
    value === undefined ? [] : `${name(key)}=${typeof value === 'string' ? quoted(value) : value}`,
  );
  return `${[name(measurement), ...tagSet].join(',')} ${fieldSet.join(',')} ${time}\n`;
}

/**
 * A name cannot hold a control character, and InfluxDB's versions disagree about a backslash in one. Those are
 * percent-encoded, as is a `%` that could be taken for such a code, so that two names never become one.
 */
const name = (text: string) =>
  text.replace(/[\\\p{Cc}]|%(?=[\dA-F]{2})/gu, encodeURIComponent).replace(/[ ,=]/g, '\\$&');

/** The protocol allows no line break in a string, so one is stored as the two characters `\n` or `\r`. */
const quoted = (text: string) =>
  `"${text.replaceAll('\n', '\\n').replaceAll('\r', '\\r').replace(/["\\]/g, '\\$&')}"`;
