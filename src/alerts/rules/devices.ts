/** Which devices an alert watches, and which others their tags name. */
import type { Value } from '../../model/reading.js';
import type { AlertWriter } from './alert-writer.js';
import { block, inTick, optional, stringText, unless, type Lines } from './sparql-text.js';

const WILDCARDS: Record<string, string> = { '*': '.*', '?': '.' };

const FULL_NAME = 'CONCAT(?site, "/", ?own)';

function nameTest(pattern: string, name: string): string {
  if (!/[*?]/.test(pattern)) return `${name} = ${stringText(pattern)}`;
  if (/^[^*?]*\*$/.test(pattern)) return `STRSTARTS(${name}, ${stringText(pattern.slice(0, -1))})`;
  const regex = pattern.replace(/[*?.+^${}()|[\]\\]/g, (special) => WILDCARDS[special] ?? `\\${special}`);
  return `REGEX(${name}, ${stringText(`^${regex}$`)}, "s")`;
}

/** Compares a tag as text, since YAML may give one device's tag as 2 and another's as "2". */
const tagTest = (writer: AlertWriter, tag: string, value: Value, index: number) =>
  `?device ${writer.tag(tag)} ?tag${index + 1} FILTER(rg:text(?tag${index + 1}) = ${stringText(String(value))})`;

function selection(writer: AlertWriter): Lines {
  const { devices } = writer.alert.options;
  const all = `?device a sosa:Sensor ; rg:name ${writer.manyGateways ? '?own ; tag:gateway ?site' : '?name'} .`;
  if (devices === undefined) return all;
  if (writer.manyGateways && (typeof devices === 'string' || Array.isArray(devices))) {
    const tests = [devices]
      .flat()
      .map((pattern) => nameTest(pattern, pattern.includes('/') ? FULL_NAME : '?own'));
    return [all, `FILTER(${tests.join(' || ')})`];
  }
  if (typeof devices === 'string') return [all, `FILTER(${nameTest(devices, '?name')})`];
  if (!Array.isArray(devices))
    return [all, Object.entries(devices).map(([tag, value], index) => tagTest(writer, tag, value, index))];
  const exact = devices.filter((pattern) => !/[*?]/.test(pattern));
  const tests = devices
    .filter((pattern) => /[*?]/.test(pattern))
    .map((pattern) => nameTest(pattern, '?name'));
  if (exact.length > 0) tests.unshift(`?name IN (${exact.map(stringText).join(', ')})`);
  return [all, `FILTER(${tests.join(' || ')})`];
}

/** Binds `?device` to each device of the span `group`, which an alert that has no device of its own does not watch. */
export const members = (writer: AlertWriter): Lines =>
  writer.alert.perDevice
    ? writer.watched
    : block('', block('SELECT DISTINCT ?device WHERE', selection(writer)));

function writeLink(writer: AlertWriter, owner: string, link: string): void {
  writer.file.update({
    name: link,
    comment: `Finds the device that the tag ${owner} names, or without that tag, the device called ${owner}.`,
    delete: writer.fact(link, '?old'),
    insert: writer.fact(link, '?new'),
    where: [
      members(writer),
      writer.manyGateways && '?device tag:gateway ?site .',
      optional(`?device ${writer.tag(owner)} ?tag`),
      `BIND(COALESCE(rg:text(?tag), ${stringText(owner)}) AS ?other)`,
      optional(`?new a sosa:Sensor ; rg:name ?other${writer.manyGateways ? ' ; tag:gateway ?site' : ''}`),
      optional(writer.fact(link, '?old')),
      'FILTER(!sameTerm(COALESCE(?new, ""), COALESCE(?old, "")))',
    ],
  });
}

export function writeDevices(writer: AlertWriter): void {
  const { perDevice, names, groupNames } = writer.alert;
  writer.file.update({
    name: 'drop',
    comment:
      'Lets go of a device that it no longer covers. The gateway then forgets its state, and clears it if it is open.',
    delete: writer.watched,
    insert: inTick('?device rg:droppedFrom this:'),
    where: [writer.watched, perDevice ? unless(selection(writer)) : 'FILTER(?device != rg:gateway)'],
  });
  writer.file.update({
    name: 'watch',
    comment: perDevice
      ? 'The devices that it watches.'
      : 'It has no device of its own, so its state hangs on the gateway.',
    insert: writer.watched,
    where: perDevice
      ? [selection(writer), writer.manyGateways && `BIND(${FULL_NAME} AS ?name)`]
      : 'VALUES (?device ?name) { (rg:gateway "") }',
  });
  for (const [link, owner] of new Map(
    [...names, ...groupNames].map(({ owner }) => [writer.link(owner), owner]),
  )) {
    if (link && owner) writeLink(writer, owner, link);
  }
}
