import { FormulaError } from './formula.js';

export interface Token {
  readonly kind: 'number' | 'amount' | 'name' | 'text' | 'symbol' | 'end';
  readonly text: string;
  readonly offset: number;
}

const WORD = String.raw`[\p{L}\p{M}\p{N}_]`;
const QUOTED_NAME = '`[^`\\n]+`';
const PATTERNS: readonly (readonly [Token['kind'], RegExp])[] = [
  ['number', new RegExp(String.raw`(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][+-]?\d+)?(?!${WORD}|\.)`, 'uy')],
  ['amount', new RegExp(String.raw`\d(?:${WORD}|\.)*`, 'uy')],
  ['name', new RegExp(String.raw`(?:${WORD}+|${QUOTED_NAME})(?:\.(?:${WORD}+|${QUOTED_NAME}))*`, 'uy')],
  ['text', /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/sy],
  ['symbol', /[<>=!]=|<(?!>)|[>+\-/(),}]|\*(?!\*)/y],
];

const ADVICE: readonly (readonly [RegExp, string])[] = [
  [/^(=>|≥)/, 'write >= for "at least"'],
  [/^(=<|≤)/, 'write <= for "at most"'],
  [/^=/, 'write == to compare'],
  [/^(<>|≠)/, 'write != for "is not"'],
  [/^&/, 'write "and" in place of &&'],
  [/^\|/, 'write "or" in place of ||'],
  [/^!/, 'write "not" in place of !'],
  [/^(\^|\*\*)/, 'write pow(x, y) for a power'],
  [/^[°%]/, 'write the number without its unit'],
  [/^[−–—]/, 'write a plain - for minus'],
  [/^[×·]/, 'write * to multiply'],
  [/^[“”„‘’«»]/, 'write text in plain quotes, as in "single"'],
  [/^:\d\d/, 'a time of day goes in a period, as in during("19:00-07:00")'],
  [/^:\.\d/, 'write round(x, 1) for a number of decimals'],
  [/^["'`]/, 'this quotation mark is never closed'],
];

/** The first token at or after `from`. */
export function tokenAt(source: string, from: number): Token {
  const offset = from + source.slice(from).search(/\S|$/);
  if (offset === source.length) return { kind: 'end', text: '', offset };
  for (const [kind, pattern] of PATTERNS) {
    pattern.lastIndex = offset;
    const text = pattern.exec(source)?.[0];
    if (text) return { kind, text, offset };
  }
  const rest = source.slice(offset);
  const advice = ADVICE.find(([pattern]) => pattern.test(rest))?.[1];
  throw new FormulaError(advice ?? `${JSON.stringify([...rest][0])} cannot stand in an expression`, offset);
}
