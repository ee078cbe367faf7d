/** Reads formulas and messages. Every fault is a `FormulaError`. */
import { parseDuration } from '../../model/duration.js';
import { normaliseName } from '../../model/reading.js';
import { didYouMean } from '../../model/suggestion.js';
import { parsePeriod, PERIOD_ADVICE } from '../../rdf/period.js';
import {
  FormulaError,
  inputsOf,
  SUMMARY_FUNCTIONS,
  type During,
  type Formula,
  type Name,
  type Summary,
  type SummaryFunction,
} from './formula.js';
import { tokenAt, type Token } from './tokens.js';

/** Bounds how deep a formula can be, for this parser and for the rule that it becomes. */
const MOST_TOKENS = 1000;
const DEEPEST = 20;

export const COMPARISONS = ['<', '<=', '>', '>=', '==', '!='];
const KEYWORDS = ['and', 'or', 'not'];
const SPAN_WORDS = ['today', 'episode', 'group'] as const;
const OVER_A_GROUP = ['avg', 'min', 'max', 'sum', 'count'];
const ARITIES = new Map(
  Object.entries({ abs: [1], sqrt: [1], exp: [1], ln: [1], pow: [2], round: [1, 2], default: [2] }),
);

const IN_PLACE_OF_AN_OPERATOR: readonly (readonly [RegExp, string])[] = [
  [/^for\b/i, 'a hold goes under its own key, as in for: 15m'],
  [/^,\d/, 'write decimals with a point, as in 8.5'],
  [/^(is|equals)\b/i, 'write == to compare, and put text in quotes'],
  [/^between\b/i, 'write it like 2 < x and x < 8'],
  [/^(above|over|below|under)\b/i, 'write > for above and < for below'],
  [/^\p{L}/u, 'a name of several words has _ between them, and a number has no unit'],
];

export function parseDuring(text: string, offset: number): During {
  const period = parsePeriod(text);
  if (period) return { kind: 'during', text: text.trim(), period, offset };
  const example = /(\d:\d\d.*){3}/.test(text)
    ? 'for several, give "during" a list, as in ["08:00-12:00", "14:00-18:00"]'
    : PERIOD_ADVICE;
  throw new FormulaError(`${JSON.stringify(text)} is not a period; ${example}`, offset);
}

function nameOf({ text, offset }: Token): Name {
  const parts = Array.from(text.matchAll(/`([^`]+)`|[^.]+/g), ([bare, quoted]) => quoted ?? bare);
  // `pm2.5` is one property.
  const owner = parts.length > 1 && !/^[^`]*\.\d+$/.test(text) ? parts.shift() : undefined;
  const name = normaliseName(parts.join('_'));
  if (name === '') throw new FormulaError('a name needs a letter or a digit', offset);
  return { kind: 'name', key: text, owner, name, offset };
}

const unquote = (text: string) => text.slice(1, -1).replace(/\\(["'\\])/g, '$1');

class Parser {
  readonly #source: string;
  #next: Token;
  #taken = 0;
  #depth = 0;

  constructor(source: string, from: number) {
    this.#source = source;
    this.#next = tokenAt(source, from);
  }

  /** Parses a formula up to `closer`, or to the end if that is empty. `end` is the offset of the closer. */
  upTo(closer: '' | '}'): { formula: Formula; end: number } {
    const formula = this.#disjunction();
    const { text, offset } = this.#next;
    if (text === closer) return { formula, end: offset };
    if (text === '')
      throw new FormulaError('a "}" is missing; write {{ for a brace that is just text', offset);
    const hint = IN_PLACE_OF_AN_OPERATOR.find(([pattern]) => pattern.test(this.#source.slice(offset)))?.[1];
    throw new FormulaError(
      `expected an operator such as > or "and" before ${JSON.stringify(text)}${hint ? `; ${hint}` : ''}`,
      offset,
    );
  }

  #take(): Token {
    const token = this.#next;
    if (++this.#taken > MOST_TOKENS) throw new FormulaError('this expression is too long', token.offset);
    this.#next = tokenAt(this.#source, token.offset + token.text.length);
    return token;
  }

  #accept(...texts: string[]): Token | undefined {
    return texts.includes(this.#next.text.toLowerCase()) ? this.#take() : undefined;
  }

  #expect(text: string, complaint: string): Token {
    const token = this.#accept(text);
    if (!token) throw new FormulaError(complaint, this.#next.offset);
    return token;
  }

  #nested(parse: () => Formula): Formula {
    if (++this.#depth > DEEPEST)
      throw new FormulaError('this expression is nested too deeply', this.#next.offset);
    const formula = parse();
    this.#depth--;
    return formula;
  }

  #chain(operators: string[], operand: () => Formula): Formula {
    let left = operand();
    for (let token = this.#accept(...operators); token; token = this.#accept(...operators)) {
      left = { kind: 'apply', name: token.text.toLowerCase(), args: [left, operand()], offset: token.offset };
    }
    return left;
  }

  #disjunction(): Formula {
    return this.#nested(() => this.#chain(['or'], () => this.#chain(['and'], () => this.#negation())));
  }

  #negation(): Formula {
    const not = this.#accept('not');
    if (!not) return this.#comparison();
    return { kind: 'apply', name: 'not', args: [this.#nested(() => this.#negation())], offset: not.offset };
  }

  #comparison(): Formula {
    const left = this.#sum();
    const operator = this.#accept(...COMPARISONS);
    if (!operator) return left;
    const right = this.#sum();
    if (COMPARISONS.includes(this.#next.text)) {
      throw new FormulaError('comparisons do not chain; write it like 2 < x and x < 8', this.#next.offset);
    }
    return { kind: 'apply', name: operator.text, args: [left, right], offset: operator.offset };
  }

  #sum(): Formula {
    return this.#chain(['+', '-'], () => this.#chain(['*', '/'], () => this.#signed()));
  }

  #signed(): Formula {
    const sign = this.#accept('-', '+');
    if (!sign) return this.#primary();
    const operand = this.#nested(() => this.#signed());
    return sign.text === '+'
      ? operand
      : { kind: 'apply', name: 'negate', args: [operand], offset: sign.offset };
  }

  #primary(): Formula {
    const { kind, text, offset } = this.#next;
    const word = text.toLowerCase();
    if (kind === 'end' || (kind === 'symbol' && text !== '(') || KEYWORDS.includes(word)) {
      const place = kind === 'end' ? 'at the end' : `before ${JSON.stringify(text)}`;
      throw new FormulaError(`expected a name, a number or text in quotes ${place}`, offset);
    }
    const token = this.#take();
    if (kind === 'amount') {
      const advice = 'write a number without its unit, and a name that starts with a digit in backticks';
      throw new FormulaError(`${JSON.stringify(text)} is not a number; ${advice}`, offset);
    }
    if (kind === 'number') {
      if (!Number.isFinite(Number(text))) throw new FormulaError(`${text} is too large`, offset);
      return { kind: 'constant', value: Number(text), offset };
    }
    if (kind === 'text') return { kind: 'constant', value: unquote(text), offset };
    if (word === 'true' || word === 'false') return { kind: 'constant', value: word === 'true', offset };
    if (kind === 'name') return this.#accept('(') ? this.#call(word, offset) : nameOf(token);
    const inner = this.#disjunction();
    this.#expect(')', 'a ")" is missing here');
    return inner;
  }

  #call(name: string, offset: number): Formula {
    const summary = SUMMARY_FUNCTIONS.find((known) => known === name);
    if (summary) return this.#summary(summary, offset);
    if (name === 'during') {
      const period = this.#next;
      if (period.kind !== 'text')
        throw new FormulaError('expected a period in quotes, as in during("19:00-07:00")', period.offset);
      this.#take();
      this.#expect(')', 'a ")" is missing here');
      return parseDuring(unquote(period.text), period.offset);
    }
    const arities = ARITIES.get(name);
    if (!arities) {
      const known = [...ARITIES.keys(), ...SUMMARY_FUNCTIONS, 'during'];
      const advice = didYouMean(name, known) || `; there are ${known.join(', ')}`;
      throw new FormulaError(`there is no function ${JSON.stringify(name)}${advice}`, offset);
    }
    const args = [this.#disjunction()];
    while (this.#accept(',')) args.push(this.#disjunction());
    this.#expect(')', 'a ")" is missing here');
    if (arities.includes(args.length)) return { kind: 'apply', name, args, offset };
    const wanted = `${arities.join(' or ')} argument${arities.at(-1) === 1 ? '' : 's'}`;
    throw new FormulaError(`${name} takes ${wanted}, not ${args.length}`, offset);
  }

  #summary(name: SummaryFunction, offset: number): Summary {
    const [takes, example] = name === 'time' ? ['a condition', 'light > 300'] : ['a property', 'light'];
    const usage = `${name} takes ${takes} and a span, as in ${name}(${example}, 5m) or ${name}(${example}, today)`;
    const start = this.#next.offset;
    const of = this.#disjunction();
    const inputs = inputsOf(of);
    if (inputs.length === 0) throw new FormulaError(usage, start);
    const misplaced = inputs.find(({ kind }) => kind !== 'name');
    if (misplaced) throw new FormulaError(`${name} cannot hold a span or a period`, misplaced.offset);
    this.#expect(',', usage);
    const { text, offset: spanOffset } = this.#next;
    const span = SPAN_WORDS.find((word) => word === text.toLowerCase()) ?? parseDuration(text);
    if (!span) throw new FormulaError(`${usage}; a duration is written like 30s, 5m, 2h or 7d`, spanOffset);
    if (span === 'group' && !OVER_A_GROUP.includes(name))
      throw new FormulaError(
        `${name} needs a stretch of time; "group" goes with ${OVER_A_GROUP.join(', ')}`,
        spanOffset,
      );
    if (of.kind !== 'name' && name !== 'count' && name !== 'time' && span !== 'group')
      throw new FormulaError(usage, start);
    this.#take();
    const end = this.#expect(')', usage).offset + 1;
    return { kind: 'summary', function: name, of, span, text: this.#source.slice(offset, end), offset };
  }
}

export const parseFormula = (text: string): Formula => new Parser(text, 0).upTo('').formula;

export type MessagePart =
  | { readonly kind: 'text'; readonly text: string }
  | { readonly kind: 'device'; readonly offset: number }
  | { readonly kind: 'duration'; readonly offset: number }
  | Formula;

/** Parses a message. Braces hold a formula, `device` or `duration`. Doubled braces stand for themselves. */
export function parseMessage(source: string): MessagePart[] {
  const parts: MessagePart[] = [];
  const plain = /(?:[^{]|\{\{)+/y;
  for (let offset = 0; offset < source.length;) {
    plain.lastIndex = offset;
    const text = plain.exec(source)?.[0];
    if (text) {
      parts.push({ kind: 'text', text: text.replace(/([{}])\1/g, '$1') });
      offset += text.length;
    } else {
      const { formula, end } = new Parser(source, offset + 1).upTo('}');
      const word = formula.kind === 'name' ? formula.key.toLowerCase() : '';
      parts.push(word === 'device' || word === 'duration' ? { kind: word, offset } : formula);
      offset = end + 1;
    }
  }
  return parts;
}
