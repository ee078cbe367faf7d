/** A record is one JSON object, row or line of pairs. A few of its names say whose and when, and are no readings. */
import type { Sample } from './format.js';
import { readTime } from './time.js';
import { unitCode } from './units.js';

const ROLE = /^(?:time|timestamp|ts|datetime|date|device|device_?id|millis|micros|property|unit)$/i;

const text = (value: unknown) =>
  typeof value === 'string' || typeof value === 'number' ? `${value}`.trim() : '';

export function readRecord(fields: Sample[]): Sample[] {
  if (!fields.some(({ name }) => ROLE.test(name))) return fields;
  const roles = new Map<string, unknown>();
  const hasValue = fields.some(({ name }) => name.toLowerCase() === 'value');
  const values = fields.filter(({ name, value }) => {
    const role = ROLE.test(name) ? name.toLowerCase().replace(/_?id$/, '') : undefined;
    if (!role || (!hasValue && (role === 'property' || role === 'unit'))) return true;
    roles.set(role, value);
    return false;
  });
  const time =
    readTime(roles.get('timestamp')) ??
    (roles.has('date')
      ? readTime(`${text(roles.get('date'))} ${text(roles.get('time'))}`.trim())
      : undefined) ??
    readTime(roles.get('time')) ??
    readTime(roles.get('ts')) ??
    readTime(roles.get('datetime'));
  const device = text(roles.get('device'));
  const unitText = text(roles.get('unit'));
  return values.map(({ name, value, unit }) =>
    name.toLowerCase() === 'value'
      ? {
          device,
          name: text(roles.get('property')) || name,
          value,
          unit: unitCode(unitText) ?? (unitText || unit),
          time,
        }
      : { device, name, value, unit, time },
  );
}
