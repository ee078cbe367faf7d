/** Reads pairs that have no colon, such as `TVOC 12 ppb` and `V<tab>12640`, and tells them from banners, headers and rows. */
import type { DecodeContext, Decoded, FormatState } from '../format.js';
import { isDeclared } from './pairs.js';
import { readRecord } from './record.js';
import { isUnitLike, splitUnit, unitCode } from '../units.js';
import { isWords, readCell, readValue } from '../value.js';

interface Pair {
  readonly label: string;
  readonly value: string;
}

const LONGEST_LINE = 4096;
const LONGEST_LABEL = 3;
/** A word, or what ends a field. A comma between digits belongs to its word. */
const TOKEN = /(?:[^\s,;|]|(?<=\d),(?=\d))+|[\t,;|]/g;
const SEPARATOR = /^[\t,;|]$/;
const LABEL_WORD = /^(?:\p{L}[\p{L}\d_.#/-]*(?<!\.\.)|[([]?[\p{L}°%][\p{L}\d_.°%/([]*[)\]])$/u;
const NAME_TAB_VALUE = /^(\p{L}[^\t]*)\t+([^\t]+)$/u;

/** Words of sentences such as `Retrying in 5 s`, `Found 2 probes` and `Firmware 1.2`. */
const PROSE =
  /(?:^| )(?:in|at|to|for|of|on|from|with|after|every|found|version|ver|rev|firmware|build|attempt|try|retry|step|test|error|boot|baud|port|channel|tail|(?:wait|sleep|retry|start|us|connect)ing)(?: |$)/i;
/** Before other pairs, these number the sender. */
const SENDER = /^(?:id|sensor|probe)$/i;
const CODE = /^0x|\d{4}/;

const isValue = (word: string | undefined) =>
  word !== undefined && /^(?:[-+−.]*\d|-?nan|ovf)/i.test(word) && typeof readValue(word) !== 'string';
const isText = (cell: string) => typeof readValue(cell) === 'string';

/** Returns the line's pairs if it holds nothing else. */
function pairsIn(line: string): Pair[] | undefined {
  const tokens = line.replaceAll(' -> ', ' ').match(TOKEN) ?? [];
  const pairs: Pair[] = [];
  let label: string[] = [];
  for (let at = 0; at < tokens.length; at++) {
    const token = tokens[at]!;
    if (SEPARATOR.test(token)) {
      if (label.length > 0 && !(token === '\t' && (tokens[at + 1] === '\t' || isValue(tokens[at + 1]))))
        return undefined;
    } else if (!isValue(token)) {
      if (!LABEL_WORD.test(token) || label.push(token) > LONGEST_LABEL) return undefined;
    } else {
      const length = /\d$|^-?nan$/i.test(token) ? unitLength(tokens.slice(at + 1, at + 4)) : 0;
      const value = tokens.slice(at, at + length + 1).join(' ');
      if (label.length === 0 || (token.includes(',') && !readCell(value).unit)) return undefined;
      pairs.push({ label: label.join(' ').replace(/ is$/, ''), value });
      [at, label] = [at + length, []];
    }
  }
  return label.length === 0 && pairs.length > 0 ? pairs : undefined;
}

/** How many of the tokens after a number are its unit. A word just before another number is a label. */
function unitLength([first = '', second, third]: readonly string[]): number {
  if (second !== undefined && unitCode(`${first} ${second}`) && !isValue(third)) return 2;
  if (unitCode(first)) return isValue(second) ? 0 : 1;
  return isUnitLike(first) &&
    (second === undefined || /^[,;|]$/.test(second) || (second === '\t' && !isValue(third)))
    ? 1
    : 0;
}

function areReadings(pairs: readonly Pair[], { serial, topic }: DecodeContext): boolean {
  const labels = pairs.map(({ label }) => label);
  if (new Set(labels).size < pairs.length) return false;
  const hasUnit = pairs.some(({ value }) => readCell(value).unit !== undefined);
  // `Temp 1,Hum 1` is a header.
  if (pairs.length > 1)
    return hasUnit || (pairs.some(({ value }) => !/^\d$/.test(value)) && !PROSE.test(labels[0]!));
  const { label, value } = pairs[0]!;
  if (PROSE.test(label) || (SENDER.test(label) && /^\d$/.test(value))) return false;
  // `Warming up 30 s` tells what the board does.
  if (hasUnit) return !(/ing\b/.test(label) && /^(?:m?s|min)$/.test(readCell(value).unit!));
  // On a topic, `Program 3` is a state.
  if (!serial && topic !== undefined) return false;
  // After several words, `2` counts something and `1.2` is a version.
  return !/^\d+ \p{L}{4}/u.test(value) && !(label.includes(' ') && /^(?:\d+|\d\.\d)$/.test(value));
}

/** Whether the last header may have been a name and a value in words, as `Mode<tab>float` is. */
function isDoubtful({ header = [], confirmed }: FormatState): boolean {
  const [name = '', value = ''] = header;
  return (
    !confirmed &&
    (CODE.test(value) || (/^\p{Lu}/u.test(name) && /^\p{Ll}+$/u.test(value) && !SENDER.test(name)))
  );
}

/** Whether the line is a row of as many cells as the header or `columns` names. */
export function fitsNames(line: string, { columns, memory }: DecodeContext): boolean {
  const names = columns ?? memory.header;
  if (!names || names.length < 2) return false;
  if (!columns && names.length === 2 && NAME_TAB_VALUE.test(line) && (memory.tabbed || isDoubtful(memory)))
    return false;
  const cells = line.split(line.includes('\t') ? '\t' : /[,;|]/, names.length + 1);
  return cells.length === names.length && !cells.every(isText);
}

function tabPair(line: string, { memory }: DecodeContext): Pair[] | undefined {
  const [, label, value = ''] = NAME_TAB_VALUE.exec(line) ?? [];
  if (label === undefined || !isWords(label)) return undefined;
  // Two words are a header, unless such lines have been pairs.
  if (isText(value) && !memory.tabbed && !/^0x/.test(value)) return undefined;
  memory.tabbed = true;
  return [{ label: label.trim(), value }];
}

/** Returns `undefined` for a line that is no such pairs. */
export function decodeSpacedPairs(line: string, context: DecodeContext): Decoded | undefined {
  if (line.length > LONGEST_LINE || !/^\p{L}.*[ \t]/u.test(line)) return undefined;
  const spaced = pairsIn(line);
  const isNamed = ({ label }: Pair) => isDeclared(splitUnit(label).name, context);
  const isSure = spaced?.some(isNamed) || (spaced && areReadings(spaced, context));
  const pairs =
    (isSure && spaced!.length > 1 ? spaced : tabPair(line, context)) ?? (isSure ? spaced : undefined);
  // Under `columns`, a banner that passed for a pair would give a wrong value of a real property.
  if (!pairs || (context.columns && !pairs.some(isNamed))) return undefined;
  const fields = pairs.map(({ label, value }) => ({ ...splitUnit(label), value }));
  const [first] = fields;
  return {
    samples: readRecord(
      fields,
      context,
      /^\d\d?$/.test(first!.value) && SENDER.test(first!.name) ? SENDER : undefined,
    ),
  };
}
