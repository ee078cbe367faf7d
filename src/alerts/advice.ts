/** Warns of things in an alert that are allowed, but are probably mistakes. */
import { distance } from 'fastest-levenshtein';
import { located } from '../model/problem.js';
import { normaliseName } from '../model/reading.js';
import { didYouMean } from '../model/suggestion.js';
import { MANY_GATEWAYS } from '../rdf/namespaces.js';
import { isFormula, type Definition, type Site, type WrittenAlert } from './definition.js';
import { namesOf, type Formula, type Name } from './formula/formula.js';

const STATE_WORDS = /^(on|off|open|closed|online|offline|yes|no|single|double|low|high|ok)$/;
const EVENT_FIELDS = ['rule', 'severity', 'time'];

/**
 * Like `didYouMean`, for a name that may be right although it is not known yet: so only a very near name counts, and
 * `fridge2` is no slip for `fridge1`.
 */
export function slipFor(typed: string, known: Iterable<string>): string {
  const names = [...known];
  if (typed.length < 4 || names.includes(typed)) return '';
  const stem = (name: string) => name.replace(/\d+|[-_ ]\p{L}$/gu, '').toLowerCase();
  const near = (name: string) =>
    name.toLowerCase() === typed.toLowerCase() ||
    (stem(name) !== stem(typed) && distance(stem(name), stem(typed)) <= (typed.length < 6 ? 1 : 2));
  const meant = names.find(near);
  return meant === undefined ? '' : `; did you mean ${JSON.stringify(meant)}?`;
}

/** Warns of names that no device has, but that are close to one of the `properties` that have been heard. */
export function misspeltNames(
  { name: alert, names, groupNames, tags }: Definition,
  properties: ReadonlySet<string>,
) {
  return [...new Set([...names, ...groupNames].map(({ name }) => name))].flatMap((name) => {
    const meant = !tags.has(name) && slipFor(name, properties);
    return meant ? [`alert ${JSON.stringify(alert)}: no device has a property "${name}"${meant}`] : [];
  });
}

function aboutPattern(pattern: string, { devices }: Site): string[] {
  const names = devices.map(({ name }) => name);
  if (names.includes(pattern)) return [];
  const quoted = JSON.stringify(pattern);
  if (pattern.includes(',')) return [`${quoted} is one name; write several as a list, as in [${pattern}]`];
  const tag = devices.flatMap(({ tags }) => Object.entries(tags)).find(([, value]) => value === pattern);
  if (tag)
    return [`no declared device is named ${quoted}; to go by the tag, write { ${tag[0]}: ${pattern} }`];
  const meant = !/[*?]/.test(pattern) && slipFor(pattern, names);
  return meant ? [`no declared device is named ${quoted}${meant}`] : [];
}

function aboutDevices(
  { options: { devices }, perDevice, groupNames, tags }: Definition,
  site: Site,
): string[] {
  if (devices === undefined) return [];
  if (!perDevice && groupNames.length === 0)
    return ['"devices" has no effect, since the alert names nothing of its own device'];
  if (typeof devices === 'string' || Array.isArray(devices))
    return [devices].flat().flatMap((pattern) => aboutPattern(pattern, site));
  return Object.entries(devices).flatMap(([written, value]) => {
    const tag = normaliseName(written);
    if (tag === 'gateway' && site.gateway === MANY_GATEWAYS) return [];
    if (!tags.has(tag)) return [`no device has a tag ${JSON.stringify(written)}${didYouMean(written, tags)}`];
    const values = site.devices.flatMap((device) =>
      Object.hasOwn(device.tags, tag) ? [String(device.tags[tag])] : [],
    );
    if (values.includes(String(value))) return [];
    return [`no device has ${written}: ${JSON.stringify(value)}${didYouMean(String(value), values)}`];
  });
}

function aboutName({ owner, name }: Name, { tags }: Definition, site: Site): string[] {
  const owners = [...site.devices.map((device) => device.name), ...tags];
  const otherOwner = owner !== undefined && !tags.has(normaliseName(owner)) && slipFor(owner, owners);
  if (otherOwner) return [`no declared device or tag is named ${JSON.stringify(owner)}${otherOwner}`];
  const tag = slipFor(name, tags);
  return tag ? [`${JSON.stringify(name)} is no tag, so it is read as a property${tag}`] : [];
}

function aboutOperators(formula: Formula, alert: Definition, site: Site): string[] {
  const isProperty = (part: Formula | undefined): part is Name =>
    part?.kind === 'name' && !alert.tags.has(part.name);
  if (formula.kind === 'summary') {
    const { of, text } = formula;
    const ofTag =
      formula.span !== 'group' &&
      formula.function !== 'time' &&
      of.kind === 'name' &&
      alert.tags.has(of.name);
    return ofTag ? [`${text} takes readings, and ${of.key} is a tag`] : aboutOperators(of, alert, site);
  }
  if (formula.kind !== 'apply') return [];
  const [left, right] = formula.args;
  const remarks = formula.args.flatMap((part) => aboutOperators(part, alert, site));
  if (/^[=!]=$/.test(formula.name) && isProperty(right) && !right.owner && STATE_WORDS.test(right.name))
    remarks.push(`${right.key} is read as the name of a property; for the text, write "${right.key}"`);
  const unspaced =
    isProperty(left) && isProperty(right) && right.offset === left.offset + left.key.length + 1;
  if (formula.name === '-' && unspaced && right.owner === undefined) {
    const whole = `${left.key}-${right.key}`;
    remarks.push(`${whole} reads as a subtraction; write ${whole.replace('-', '_')} for one property`);
  }
  return remarks;
}

/** Warns that a name such as `cold-room.temperature` is read as a subtraction. */
function aboutHyphens(text: string, site: Site): string[] {
  return site.devices
    .filter(({ name }) => name.includes('-') && text.includes(`${name}.`))
    .map(({ name }) => `${name} reads as a subtraction; write \`${name}\` in backticks`);
}

function aboutFormulas(text: string, formulas: Formula[], alert: Definition, site: Site): string[] {
  const hyphens = aboutHyphens(text, site);
  if (hyphens.length > 0) return hyphens;
  return formulas.flatMap((formula) => [
    ...namesOf(formula).flatMap((name) => aboutName(name, alert, site)),
    ...aboutOperators(formula, alert, site),
  ]);
}

function aboutMessage(alert: Definition, site: Site): string[] {
  const { message = {}, remind } = alert.options;
  const text = typeof message === 'string' ? message : Object.values(message).join('\n');
  const formulas = Object.values(alert.messages).flatMap((parts) => parts?.filter(isFormula) ?? []);
  const remarks = aboutFormulas(text, formulas, alert, site);
  const doubled = /\{\{\s*([\p{L}_][\p{L}\p{N}_.]*)\s*\}\}/u.exec(text);
  if (doubled) remarks.push(`${doubled[0]} is plain text; write {${doubled[1]}} for the value`);
  for (const part of formulas) {
    if (part.kind === 'name' && EVENT_FIELDS.includes(part.key) && !alert.tags.has(part.key))
      remarks.push(`{${part.key}} is read as a property; the event's own ${part.key} is for a sink's body`);
  }
  if (typeof message !== 'string' && message.reminder !== undefined && remind === undefined)
    remarks.push('it has a text for reminders and gives none; add an interval, as in remind: 1h');
  return remarks;
}

function aboutEach({ options: { each = '' }, tags }: Definition, site: Site): string[] {
  const [, owner = '', property] = /^([^.]+)\.(.+)$/.exec(each) ?? [];
  if (!tags.has(owner) && !site.devices.some(({ name }) => name === owner)) return [];
  return [
    `"each" takes a property of the alert's own device; write each: ${property}, and choose with "devices"`,
  ];
}

/** Gives the warnings about an alert, each with its place in the file. */
export function adviceOn(alert: Definition, written: WrittenAlert, site: Site): string[] {
  const condition = (key: 'when' | 'clear') =>
    alert[key] ? aboutFormulas(alert.options[key]!, [alert[key]], alert, site) : [];
  const remarks = {
    devices: aboutDevices(alert, site),
    when: condition('when'),
    clear: condition('clear'),
    each: aboutEach(alert, site),
    message: aboutMessage(alert, site),
  };
  return Object.entries(remarks).flatMap(([key, own]) =>
    [...new Set(own)].map((remark) =>
      located(`alert ${JSON.stringify(alert.name)}: ${remark}`, written.locate([key])),
    ),
  );
}
