/** An alert's keys, parsed and checked against each other. */
import { MESSAGE_KINDS, type MessageKind, type Severity } from '../model/derived-event.js';
import { Problem, type Position } from '../model/problem.js';
import { normaliseName, type Value } from '../model/reading.js';
import { parseTimeOfDay } from '../rdf/local-time.js';
import { MANY_GATEWAYS } from '../rdf/namespaces.js';
import { followsSun, NEEDS_LOCATION, splitDays } from '../rdf/period.js';
import type { Location } from '../rdf/sun.js';
import { TRUE } from '../rdf/term.js';
import {
  FormulaError,
  inputsOf,
  isOverGroup,
  namesOf,
  type Formula,
  type FormulaInput,
  type Name,
} from './formula/formula.js';
import { parseDuring, parseFormula, parseMessage, type MessagePart } from './formula/parse.js';
import { Translator } from './formula/translate.js';
import type { AlertOptions } from './options.js';

export interface WrittenAlert {
  readonly name: string;
  readonly options: AlertOptions;
  /** Gives the position of a key's value, or of a character in it. The empty path means the alert itself. */
  locate(path: string[], offset?: number): Position;
}

export interface Site {
  readonly gateway: string;
  /** The declared devices. The names of their tags are normalised. */
  readonly devices: readonly { readonly name: string; readonly tags: Readonly<Record<string, Value>> }[];
  readonly location?: Location | undefined;
  /** `limits.rule_nesting` */
  readonly nesting?: number;
}

export interface Definition {
  readonly name: string;
  readonly options: AlertOptions;
  readonly severity: Severity;
  readonly when: Formula | undefined;
  readonly clear: Formula | undefined;
  /** Is true within any of the periods under `during`. */
  readonly during: Formula | undefined;
  readonly location: Location | undefined;
  readonly at: { readonly time: number; readonly days: ReadonlySet<number> } | undefined;
  readonly each: string | undefined;
  /** The one property that `missing` listens for. */
  readonly of: string | undefined;
  /** Whether the alert gives single `match` events, and never stays open. */
  readonly momentary: boolean;
  readonly messages: Partial<Record<MessageKind, readonly MessagePart[]>>;
  /** Every tag and property that the alert names outside the span `group`, once for each spelling. */
  readonly names: readonly Name[];
  /** Those that it names under `group`. */
  readonly groupNames: readonly Name[];
  /** Whether each device has an alert of its own. */
  readonly perDevice: boolean;
  /** The tags that declared devices have. */
  readonly tags: ReadonlySet<string>;
}

const STAYS_OPEN = 'gives single events, and nothing stays open';
const CONFLICTS: readonly (readonly [keyof AlertOptions, (keyof AlertOptions)[], string])[] = [
  ['at', ['each', 'missing', 'for', 'clear', 'remind', 'min_on', 'min_off'], STAYS_OPEN],
  ['each', ['missing', 'for', 'clear', 'remind', 'min_on', 'min_off'], STAYS_OPEN],
  ['missing', ['when', 'clear'], 'is raised by silence and cleared by the next reading'],
];

export const isFormula = (part: MessagePart): part is Formula =>
  part.kind !== 'text' && part.kind !== 'device' && part.kind !== 'duration';

/** Gives the inputs of an alert's conditions and messages, but not the names inside a span. */
export function everyInput({ when, clear, during, messages }: Definition): FormulaInput[] {
  const inMessages = Object.values(messages).flatMap((parts) => parts?.filter(isFormula) ?? []);
  return [when, clear, during, ...inMessages].flatMap((formula) => (formula ? inputsOf(formula) : []));
}

/** Gives the property whose readings a span holds: the first name in `of` that is not a tag. */
export function summarised(of: Formula, tags: Definition['tags']): Name {
  const names = namesOf(of);
  return names.find(({ name }) => !tags.has(name)) ?? names[0]!;
}

function checkKeys({ name, options }: WrittenAlert, refuse: (reason: string, path: string[]) => never): void {
  if (name === 'gateway') refuse("that is the name of the gateway's own faults; choose another", []);
  if (name.trim() === '' || /\p{Cc}/u.test(name)) refuse('a name must be one line of text', []);
  if (options.of !== undefined && options.missing === undefined)
    refuse('"of" says which property is missing; add a period, as in missing: 15m', ['of']);
  if ((['when', 'missing', 'at', 'each', 'during'] as const).every((key) => options[key] === undefined)) {
    refuse('nothing would raise it; give it when, missing, at or each', []);
  }
  for (const [key, others, because] of CONFLICTS) {
    const other = others.find((candidate) => options[key] !== undefined && options[candidate] !== undefined);
    if (other) refuse(`"${other}" cannot go with "${key}", which ${because}; take one away`, [other]);
  }
}

function parseAt(text: string): Definition['at'] {
  const { days, times } = splitDays(text);
  const time = parseTimeOfDay(times);
  if (days && time !== undefined) return { days, time };
  throw new FormulaError(
    `${JSON.stringify(text)} is not a time of day; write it like "16:00" or "Mon-Fri 07:30"`,
    0,
  );
}

function parseProperty(key: 'each' | 'of', text: string): string {
  const property = normaliseName(text);
  if (property === '') throw new FormulaError('expected the name of a property', 0);
  const operator = text.search(/[<>=]/);
  if (operator >= 0)
    throw new FormulaError(`"${key}" takes a property; a condition goes under "when"`, operator);
  return property;
}

function refuseEpisode(formula: Formula, because: string): void {
  const episode = inputsOf(formula).find((input) => input.kind === 'summary' && input.span === 'episode');
  if (episode) throw new FormulaError(because, episode.offset);
}

/** Translating a formula is what finds its type errors, such as text where a number must be. */
const typeChecker: Translator = new Translator((input) => {
  if (input.kind === 'summary') typeChecker.value(input.of);
  return TRUE;
});

function parseCondition(text: string): Formula {
  const formula = parseFormula(text);
  refuseEpisode(formula, 'the span "episode" is for messages only; use a duration or "today"');
  typeChecker.condition(formula);
  if (/^[-+]?[\d.]+$/.test(text.trim()))
    throw new FormulaError(
      `a number alone is no condition; compare with it, as in temperature < ${text.trim()}`,
      0,
    );
  return formula;
}

function parseTemplate(text: string, momentary: boolean): MessagePart[] {
  const parts = parseMessage(text);
  const noEpisode = 'an alert with "at" or "each" has no episode, and so no duration';
  for (const part of parts) {
    if (momentary && part.kind === 'duration') throw new FormulaError(noEpisode, part.offset);
    if (!isFormula(part)) continue;
    if (momentary) refuseEpisode(part, noEpisode);
    typeChecker.value(part);
  }
  return parts;
}

/** Throws for what a formula asks that this site cannot give. */
function checkOnSite(part: MessagePart, { gateway, location }: Site): void {
  for (const input of isFormula(part) ? inputsOf(part) : []) {
    if (isOverGroup(input) && gateway === MANY_GATEWAYS) {
      const reason =
        'a worker sees only some gateways at a time, so it has no "group"; put this alert on a gateway';
      throw new FormulaError(reason, input.offset);
    }
    if (input.kind === 'during' && followsSun(input.period) && !location)
      throw new FormulaError(NEEDS_LOCATION, input.offset);
  }
}

const either = (left: Formula, right: Formula): Formula => ({
  kind: 'apply',
  name: 'or',
  args: [left, right],
  offset: 0,
});

/** Parses and checks an alert. Throws a `Problem` with its position. */
export function defineAlert(written: WrittenAlert, site: Site): Definition {
  const { name, options } = written;
  const refuse = (reason: string, path: string[], offset?: number): never => {
    throw new Problem(`alert ${JSON.stringify(name)}: ${reason}`, written.locate(path, offset));
  };
  const read = <Result>(path: string[], text: string | undefined, parse: (text: string) => Result) => {
    try {
      return text === undefined ? undefined : parse(text);
    } catch (error) {
      if (error instanceof FormulaError) return refuse(error.message, path, error.offset);
      throw error;
    }
  };
  const readFormula = <Result extends Formula | MessagePart[]>(
    path: string[],
    text: string | undefined,
    parse: (text: string) => Result,
  ) =>
    read(path, text, (source) => {
      const parsed = parse(source);
      for (const part of [parsed].flat()) checkOnSite(part, site);
      return parsed;
    });
  checkKeys(written, refuse);

  const momentary = options.at !== undefined || options.each !== undefined;
  const when = readFormula(['when'], options.when, parseCondition);
  const clear = readFormula(['clear'], options.clear, parseCondition);
  const periods = [options.during ?? []].flat().map((period, index): Formula => {
    const path = Array.isArray(options.during) ? ['during', String(index)] : ['during'];
    return readFormula(path, period, (text) => parseDuring(text, 0))!;
  });
  const messages: Definition['messages'] = {};
  const { message = {} } = options;
  for (const kind of MESSAGE_KINDS) {
    const [path, text] =
      typeof message === 'string' ? [['message'], message] : [['message', kind], message[kind]];
    const happens = momentary ? kind === 'match' || kind === 'raised' : kind !== 'match';
    if (happens) messages[kind] = readFormula(path, text, (source) => parseTemplate(source, momentary));
    else if (text !== undefined && path.length > 1)
      refuse(`it gives no "${kind}" events; take this text away`, path);
  }

  const parts = Object.values(messages).flatMap((template) => template ?? []);
  const inputs = [when, clear, ...parts.filter(isFormula)].flatMap((formula) =>
    formula ? inputsOf(formula) : [],
  );
  const names = inputs.filter((input) => !isOverGroup(input)).flatMap(namesOf);
  const each = read(['each'], options.each, (text) => parseProperty('each', text));
  if (each && !names.some((known) => known.owner === undefined && known.name === each)) {
    names.push({ kind: 'name', key: options.each!, owner: undefined, name: each, offset: 0 });
  }
  const tags = new Set(site.devices.flatMap((device) => Object.keys(device.tags)));
  if (site.gateway === MANY_GATEWAYS) tags.add('gateway');

  return {
    name,
    options,
    severity: options.severity ?? 'warning',
    when,
    clear,
    during: periods.length > 0 ? periods.reduce(either) : undefined,
    location: site.location,
    at: read(['at'], options.at, parseAt),
    each,
    of: read(['of'], options.of, (text) => parseProperty('of', text)),
    momentary,
    messages,
    names: [...new Map(names.map((known) => [known.key, known])).values()],
    groupNames: inputs.filter(isOverGroup).flatMap(namesOf),
    perDevice:
      options.missing !== undefined ||
      parts.some(({ kind }) => kind === 'device') ||
      names.some(({ owner }) => owner === undefined || tags.has(normaliseName(owner))),
    tags,
  };
}
