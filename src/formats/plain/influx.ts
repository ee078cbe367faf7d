/** InfluxDB's line protocol: `measurement,tag=value field=value,field=value time`. */
import { normaliseName } from '../../model/reading.js';
import { eachLine } from '../each-line.js';
import { reject, rejectOverLimit, type DecodeContext, type Decoded, type Format } from '../format.js';
import { joinNames } from '../sender.js';
import { excerpt } from '../text.js';
import { readTime } from '../time.js';
import { NUMBER } from '../value.js';

const FLOAT = new RegExp(`^${NUMBER}$`);
const INTEGER = /^-?\d+[iu]$/;
const TRUE = /^(?:t|T|true|True|TRUE)$/;
const FALSE = /^(?:f|F|false|False|FALSE)$/;

const malformed = (what: string) => reject('wrong shape', `it is not InfluxDB's line protocol: ${what}`);

class Line {
  readonly #text: string;
  #at = 0;

  constructor(text: string) {
    this.#text = text;
  }

  /** The text up to the next of `ends` that has no backslash before it. */
  until(ends: string, escapable = ', =\\'): string {
    const text = this.#text;
    let [taken, copied] = ['', this.#at];
    for (; this.#at < text.length && !ends.includes(text[this.#at]!); this.#at++) {
      if (text[this.#at] !== '\\' || !escapable.includes(text[this.#at + 1] ?? '\n')) continue;
      taken += text.slice(copied, this.#at);
      copied = ++this.#at;
    }
    return taken + text.slice(copied, this.#at);
  }

  skip(character: string): boolean {
    if (this.#text[this.#at] !== character) return false;
    this.#at++;
    return true;
  }

  skipSpaces(): void {
    while (this.skip(' '));
  }

  key(kind: string): string {
    const key = this.until('=, ');
    return key !== '' && this.skip('=') ? key : malformed(`expected a ${kind} as name=value`);
  }

  fieldValue(): unknown {
    if (this.skip('"')) {
      const text = this.until('"', '"\\');
      return this.skip('"') ? text : malformed('a string has no closing quote');
    }
    const word = this.until(', ');
    if (FLOAT.test(word) || INTEGER.test(word)) return parseFloat(word);
    if (TRUE.test(word) || FALSE.test(word)) return TRUE.test(word);
    return /^(?:-?nan|-?inf|ovf)$/i.test(word)
      ? null
      : malformed(`${excerpt(word)} is no number, boolean or quoted string`);
  }
}

type Pairs = [name: string, value: unknown][];

/** The device is the tag `device`, or else the measurement. The other tags tell its series apart. */
function seriesOf(measurement: string, tags: Pairs, { deviceFrom, device: addressed }: DecodeContext) {
  const tag = (wanted: string) => tags.find(([name]) => normaliseName(name) === wanted)?.[1];
  const chosen = joinNames(deviceFrom?.map(tag) ?? []);
  const device = chosen || joinNames([tags.find(([name]) => name === 'device')?.[1]]) || measurement;
  if (deviceFrom && (deviceFrom.length === 0 || addressed !== undefined)) return { device, part: chosen };
  const others = tags
    .filter(([name, value]) => (addressed ?? device) !== value && !deviceFrom?.includes(normaliseName(name)))
    .map(([name, value]) => `${name}=${String(value)}`);
  return {
    device,
    part: joinNames([(addressed ?? device) === measurement ? '' : measurement, ...others.sort()]),
  };
}

function decodeLine(text: string, context: DecodeContext): Decoded {
  if (text.startsWith('#')) return { dropped: 'comment' };
  const { limits } = context;
  const line = new Line(text);
  const measurement = line.until(', ') || malformed('it has no measurement');
  const tags: Pairs = [];
  while (line.skip(',')) tags.push([line.key('tag'), line.until(', ')]);
  const { device, part } = seriesOf(measurement, tags, context);
  line.skipSpaces();
  const fields: Pairs = [];
  do {
    if (fields.push([line.key('field'), line.fieldValue()]) > limits.values)
      rejectOverLimit('values', 'the line has too many fields', limits);
  } while (line.skip(','));
  line.skipSpaces();
  const stamp = line.until('');
  if (!/^(?:-?\d{1,19})?$/.test(stamp)) malformed(`${excerpt(stamp)} is no timestamp`);
  const time = readTime(stamp);
  return { samples: fields.map(([name, value]) => ({ device, part, name, value, time })) };
}

export const format: Format = { decode: (text, context) => eachLine(text, context, decodeLine) };
