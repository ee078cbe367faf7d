/** Which devices an alert watches, and which others their tags name. */
import type { Value } from '../../model/reading.js';
import type { Draft } from './draft.js';
import { inTick, optional, quoted, unless, type Lines } from './sparql-text.js';

const WILDCARDS: Record<string, string> = { '*': '.*', '?': '.' };

const FULL_NAME = 'CONCAT(?site, "/", ?own)';

function nameTest(pattern: string, name: string): string {
  if (!/[*?]/.test(pattern)) return `${name} = ${quoted(pattern)}`;
  if (/^[^*?]*\*$/.test(pattern)) return `STRSTARTS(${name}, ${quoted(pattern.slice(0, -1))})`;
  const regex = pattern.replace(/[*?.+^${}()|[\]\\]/g, (special) => WILDCARDS[special] ?? `\\${special}`);
  return `REGEX(${name}, ${quoted(`^${regex}$`)}, "s")`;
}

/** By its text, since YAML makes 2 of one device's tag and "2" of another's. */
const tagTest = (draft: Draft, tag: string, value: Value, index: number) =>
  `?device ${draft.tag(tag)} ?tag${index + 1} FILTER(rg:text(?tag${index + 1}) = ${quoted(String(value))})`;

function selection(draft: Draft): Lines {
  const { devices } = draft.alert.options;
  const all = `?device a sosa:Sensor ; rg:name ${draft.manyGateways ? '?own ; tag:gateway ?site' : '?name'} .`;
  if (devices === undefined) return all;
  if (draft.manyGateways && (typeof devices === 'string' || Array.isArray(devices))) {
    const tests = [devices]
      .flat()
      .map((pattern) => nameTest(pattern, pattern.includes('/') ? FULL_NAME : '?own'));
    return [all, `FILTER(${tests.join(' || ')})`];
  }
  if (typeof devices === 'string') return [all, `FILTER(${nameTest(devices, '?name')})`];
  if (!Array.isArray(devices))
    return [all, Object.entries(devices).map(([tag, value], index) => tagTest(draft, tag, value, index))];
  const exact = devices.filter((pattern) => !/[*?]/.test(pattern));
  const tests = devices
    .filter((pattern) => /[*?]/.test(pattern))
    .map((pattern) => nameTest(pattern, '?name'));
  if (exact.length > 0) tests.unshift(`?name IN (${exact.map(quoted).join(', ')})`);
  return [all, `FILTER(${tests.join(' || ')})`];
}

function writeLink(draft: Draft, owner: string, link: string): void {
  draft.file.update({
    name: link,
    comment: `Finds the device that the tag ${owner} names, or without that tag, the device called ${owner}.`,
    delete: draft.fact(link, '?old'),
    insert: draft.fact(link, '?new'),
    where: [
      draft.watched,
      draft.manyGateways && '?device tag:gateway ?site .',
      optional(`?device ${draft.tag(owner)} ?tag`),
      `BIND(COALESCE(rg:text(?tag), ${quoted(owner)}) AS ?other)`,
      optional(`?new a sosa:Sensor ; rg:name ?other${draft.manyGateways ? ' ; tag:gateway ?site' : ''}`),
      optional(draft.fact(link, '?old')),
      'FILTER(!sameTerm(COALESCE(?new, ""), COALESCE(?old, "")))',
    ],
  });
}

export function writeDevices(draft: Draft): void {
  const { perDevice, names } = draft.alert;
  draft.file.update({
    name: 'drop',
    comment:
      'Lets go of a device that it no longer covers. The gateway then forgets its state, and clears it if it is open.',
    delete: draft.watched,
    insert: inTick('?device rg:droppedFrom this:'),
    where: [draft.watched, perDevice ? unless(selection(draft)) : 'FILTER(?device != rg:gateway)'],
  });
  draft.file.update({
    name: 'watch',
    comment: perDevice
      ? 'The devices that it watches.'
      : 'It has no device of its own, so its state hangs on the gateway.',
    insert: draft.watched,
    where: perDevice
      ? [selection(draft), draft.manyGateways && `BIND(${FULL_NAME} AS ?name)`]
      : 'VALUES (?device ?name) { (rg:gateway "") }',
  });
  for (const [link, owner] of new Map(names.map(({ owner }) => [draft.link(owner), owner]))) {
    if (link && owner) writeLink(draft, owner, link);
  }
}
