/**
 * A record is one JSON object, form, row or line of pairs. Fields such as `device` and `time` describe its readings,
 * and are not readings.
 */
import type { Sample } from '../format.js';
import { fieldText as text, joinNames, senderFields, type SenderOptions } from '../sender.js';
import { readTime } from '../time.js';
import { unitCode } from '../units.js';

const ROLE = /^(?:time|timestamp|ts|datetime|date|device|device_?id|millis|micros|property|unit|value)$/i;

/** A field that has a device already is a reading of a record within this one. */
const isOwn = ({ device }: Sample) => !device;
const roleOf = (field: Sample) =>
  ROLE.test(field.name) && isOwn(field) ? field.name.toLowerCase().replace(/_?id$/, '') : undefined;

/** `also` matches the names of more fields that name the sender. */
export function readRecord(fields: Sample[], options: SenderOptions, also?: RegExp): Sample[] {
  const roles: Record<string, unknown> = {};
  for (const field of fields) roles[roleOf(field) ?? 'other'] = field.value;
  const { deviceFrom, declared } = options;
  const named = options.device ?? (text(roles.device) || undefined);
  const candidates = fields.filter((field) => isOwn(field) && (deviceFrom ?? roleOf(field) === undefined));
  const found = senderFields(candidates, { deviceFrom, declared, device: named }, also);
  // Alone, a field such as `id:7` is what the message has to tell.
  const isReading = (field: Sample) => !found.includes(field) && (roleOf(field) ?? 'value') === 'value';
  const senders = found.length > 0 && fields.some(isReading) ? found : [];
  if (senders.length === 0 && !fields.some(roleOf)) return fields;

  const dated =
    readTime(roles.datetime) ??
    readTime(roles.date) ??
    ('date' in roles ? readTime(`${text(roles.date)} ${text(roles.time)}`) : undefined);
  const carried = readTime(roles.timestamp) ?? readTime(roles.time) ?? readTime(roles.ts) ?? dated;
  const sender = joinNames(senders.map(({ value }) => value));
  const isDevice = sender !== '' && (deviceFrom ? options.device : named) === undefined;
  const stated = text(roles.unit);

  const samples: Sample[] = [];
  for (const field of fields) {
    if ((isDevice || deviceFrom) && senders.includes(field)) continue;
    const { name, value, unit, time = carried } = field;
    const device = joinNames([isDevice ? sender : roles.device, field.device]);
    const part = joinNames([isDevice ? '' : sender, field.part]) || undefined;
    const role = roleOf(field);
    // A `date` that is no date, or a `property` or `unit` with no `value` beside it, is an ordinary reading.
    const isOrdinary =
      role === 'date' || role === 'datetime'
        ? dated === undefined
        : (role === 'property' || role === 'unit') && !('value' in roles);
    if (role === undefined || isOrdinary) samples.push({ device, part, name, value, unit, time });
    else if (role === 'value')
      samples.push({
        device,
        part,
        name: text(roles.property) || name,
        value,
        unit: unitCode(stated) ?? (stated || unit),
        time,
      });
  }
  return samples;
}
