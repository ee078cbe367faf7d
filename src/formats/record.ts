/**
 * A record is one JSON object, row or line of pairs. Fields such as `device` and `time` describe its readings, and
 * are not readings.
 */
import type { Sample } from './format.js';
import { readTime } from './time.js';
import { unitCode } from './units.js';

const ROLE = /^(?:time|timestamp|ts|datetime|date|device|device_?id|millis|micros|property|unit|value)$/i;

const roleOf = ({ name }: Sample) => (ROLE.test(name) ? name.toLowerCase().replace(/_?id$/, '') : undefined);
const text = (value: unknown) =>
  typeof value === 'string' || typeof value === 'number' ? `${value}`.trim() : '';

export function readRecord(fields: Sample[]): Sample[] {
  if (!fields.some(roleOf)) return fields;
  const roles: Record<string, unknown> = {};
  for (const field of fields) roles[roleOf(field) ?? 'other'] = field.value;
  const dated =
    readTime(roles.datetime) ??
    readTime(roles.date) ??
    ('date' in roles ? readTime(`${text(roles.date)} ${text(roles.time)}`) : undefined);
  const time = readTime(roles.timestamp) ?? readTime(roles.time) ?? readTime(roles.ts) ?? dated;
  const device = text(roles.device);
  const stated = text(roles.unit);

  const samples: Sample[] = [];
  for (const field of fields) {
    const { name, value, unit } = field;
    const role = roleOf(field);
    // A `date` that is no date, or a `property` or `unit` with no `value` beside it, is an ordinary reading.
    const isOrdinary =
      role === 'date' || role === 'datetime'
        ? dated === undefined
        : (role === 'property' || role === 'unit') && !('value' in roles);
    if (role === undefined || isOrdinary) samples.push({ device, name, value, unit, time });
    else if (role === 'value')
      samples.push({
        device,
        name: text(roles.property) || name,
        value,
        unit: unitCode(stated) ?? (stated || unit),
        time,
      });
  }
  return samples;
}
