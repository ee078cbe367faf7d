/** XPath's regular expressions on RE2, whose time is linear in the text, so that no pattern can hang a rule. */
import { createRequire } from 'node:module';
import type * as Re2 from 're2js';

export type Regex = Re2.RE2JS;

const LONGEST_PATTERN = 10_000;
const REMEMBERED_PATTERNS = 64;

const NAME_START = String.raw`\p{L}_:`;
const NAME_PART = String.raw`${NAME_START}\p{M}\p{Nd}.\-\x{B7}`;

/** The classes that mean more in XPath than in RE2, as they are written between brackets. */
const CLASSES: Record<string, string> = {
  d: String.raw`\p{Nd}`,
  D: String.raw`\P{Nd}`,
  w: String.raw`\p{L}\p{M}\p{N}\p{S}`,
  W: String.raw`\p{P}\p{Z}\p{C}`,
  i: NAME_START,
  c: NAME_PART,
};
const OUTSIDE_BRACKETS: Record<string, string> = { '\\I': `[^${NAME_START}]`, '\\C': `[^${NAME_PART}]` };

function translate(pattern: string, flags: string): string {
  let inBrackets = false;
  return pattern.replace(/\\[^]|-\[|[^]/g, (token) => {
    const members = token.length === 2 && token[0] === '\\' ? CLASSES[token.charAt(1)] : undefined;
    if (inBrackets) {
      if (token === '-[') throw new Error('subtraction of character classes is not supported');
      inBrackets = token !== ']';
      return members ?? token;
    }
    inBrackets = token === '[' || token === '-[';
    if (/^\\[1-9]$/.test(token)) throw new Error('back-references are not supported');
    if (token === '.' && !flags.includes('s')) return String.raw`[^\n\r]`;
    if (flags.includes('x') && /^[ \t\n\r]$/.test(token)) return '';
    return members ? `[${members}]` : (OUTSIDE_BRACKETS[token] ?? token);
  });
}

function compile(pattern: string, flags: string): Regex | string {
  if (!/^[smixq]*$/.test(flags)) return 'the flags are s, m, i, x and q';
  // The library is loaded here, since most gateways have no regular expression in their rules.
  const { RE2JS } = createRequire(import.meta.url)('re2js') as typeof Re2;
  const options =
    (flags.includes('i') ? RE2JS.CASE_INSENSITIVE : 0) |
    (flags.includes('s') ? RE2JS.DOTALL : 0) |
    (flags.includes('m') ? RE2JS.MULTILINE : 0);
  try {
    return RE2JS.compile(flags.includes('q') ? RE2JS.quote(pattern) : translate(pattern, flags), options);
  } catch (error) {
    return (error as Error).message.replace('error parsing regexp: ', '');
  }
}

const compiled = new Map<string, Regex | string>();

/** Returns the compiled expression, or a text that says what is wrong with the pattern. */
export function regexOf(pattern: string, flags: string): Regex | string {
  if (pattern.length + flags.length > LONGEST_PATTERN)
    return `it is longer than ${LONGEST_PATTERN} characters`;
  const key = `${flags.length}/${flags}${pattern}`;
  let regex = compiled.get(key);
  if (regex === undefined) {
    if (compiled.size >= REMEMBERED_PATTERNS) compiled.clear();
    compiled.set(key, (regex = compile(pattern, flags)));
  }
  return regex;
}
