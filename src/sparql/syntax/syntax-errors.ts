/** Turns the lexer's and the parser's complaints into one short sentence with a position. */
import type { Problem } from '../../model/problem.js';
import { didYouMean } from '../../model/suggestion.js';
import { terminalText } from '../../model/terminal-text.js';
import type { SourceText } from './source-text.js';
import { KEYWORDS } from './tokens.js';

export class UnexpectedToken extends Error {
  /** At the end of the text, `offset` is NaN. */
  constructor(
    readonly expected: string,
    readonly offset: number,
    readonly image: string,
  ) {
    super(`expected ${expected}`);
  }
}

const AN_OPERATION = 'SELECT, ASK, CONSTRUCT, DESCRIBE, INSERT or DELETE';
const NEXT_OPERATION = 'the next operation';

/** What a grammar rule wants, by its name. */
const WANTED: readonly (readonly [RegExp, string])[] = [
  [/^(query|statements)$/, 'SELECT, ASK, CONSTRUCT or DESCRIBE'],
  [/^selectClause/, 'a variable, (expression AS ?variable) or *'],
  [/^constructQuery/, '"{" or WHERE'],
  [/^(describeQuery|varOrIri)/, 'a variable or an IRI'],
  [/^var$/, 'a variable'],
  [/^(constraint|havingClause)/, 'a condition in brackets'],
  [/^(group|order)(Clause|Condition)/, 'a variable or an expression in brackets'],
  [/Expression$|^builtIn|^expression$/, 'an expression'],
  [/^(argList|expressionList|tableHead)/, '"("'],
  [/^(propertyList|verb|path)/, 'a predicate'],
  [/^(object|graphNode|collection)/, 'an object'],
  [/^(iri|prefixedName|windowSource)/, 'an IRI'],
  [/^(datasetClause|usingClause)/, 'an IRI, NAMED or STREAM'],
  [/^registration/, 'RSTREAM, ISTREAM, DSTREAM, or QUERY and a name'],
  [/^dataBlock/, 'a variable, or several in brackets'],
  [/^graphRefAll/, 'GRAPH, DEFAULT, NAMED or ALL'],
  [/^graphOrDefault/, 'DEFAULT or an IRI'],
  [/^modify/, 'INSERT or DELETE'],
  [/^string/, 'a string'],
];

const TOKEN_NAMES: Record<string, string> = {
  IriRef: 'an IRI in <angle brackets>',
  PNameNs: 'a prefix and its colon',
  Integer: 'a whole number',
  Nil: '"()"',
};

const wantedBy = ({ ruleName }: { ruleName: string }) =>
  WANTED.find(([names]) => names.test(ruleName))?.[1] ?? 'something else';

/** Chevrotain's message provider. Each message is what was expected. */
export const expectations = {
  buildMismatchTokenMessage({ expected }: { expected: { name: string; LABEL?: string } }): string {
    const label = TOKEN_NAMES[expected.name] ?? expected.LABEL ?? expected.name;
    return /^\W+$/.test(label) && !label.startsWith('"') ? `"${label}"` : label;
  },
  buildNotAllInputParsedMessage: () => NEXT_OPERATION,
  buildNoViableAltMessage: wantedBy,
  buildEarlyExitMessage: wantedBy,
};

const STARTS_OPERATION =
  /^(SELECT|ASK|CONSTRUCT|DESCRIBE|INSERT|DELETE|WITH|REGISTER|PREFIX|BASE|LOAD|CLEAR|DROP|CREATE|ADD|MOVE|COPY)\b/i;
const STARTS_TERM = /^([?$<"'[\d]|[^\s:]*:)/;

const quoted = (text: string) => `"${terminalText(text.length > 40 ? `${text.slice(0, 37)}...` : text)}"`;

/** The lexer splits a word that it does not know into keywords, so a fault may be found in mid-word. */
function wordAround(text: string, offset: number): { word: string; start: number } | undefined {
  const after = /^[\p{L}_][\p{L}\p{N}_]*(?![\p{L}\p{N}_.-]*:)/u.exec(text.slice(offset, offset + 80))?.[0];
  if (after === undefined) return undefined;
  const before = /[\p{L}_]*$/u.exec(text.slice(Math.max(0, offset - 80), offset))![0];
  return { word: before + after, start: offset - before.length };
}

const OTHER_LANGUAGES: Record<string, string> = { and: '&&', or: '||', not: '!, NOT EXISTS or NOT IN' };

function unknownWord(source: SourceText, offset: number): Problem | undefined {
  const found = wordAround(source.text, offset);
  if (!found) return undefined;
  const { word, start } = found;
  const lower = word.toLowerCase();
  if (Object.hasOwn(OTHER_LANGUAGES, lower)) {
    return source.problem(`unexpected ${quoted(word)}; write ${OTHER_LANGUAGES[lower]}`, start);
  }
  const known = KEYWORDS.map((keyword) => keyword.toLowerCase());
  if (word === 'a' || known.includes(lower)) return undefined;
  const suggestion =
    word.length > 3 ? didYouMean(word, known).replace(/".*"/, (name) => name.toUpperCase()) : '';
  const advice = suggestion || '; a variable begins with ?, a name needs a prefix, and text needs quotes';
  return source.problem(`unknown word ${quoted(word)}${advice}`, start);
}

export function lexicalProblem(source: SourceText, offset: number): Problem {
  const rest = source.text.slice(offset);
  const character = String.fromCodePoint(rest.codePointAt(0)!);
  const lastAngle = /<[^\s<>]*[:/][^<>\n]*$/.exec(source.text.slice(Math.max(0, offset - 500), offset));
  if (lastAngle) return unclosedIri(source, offset - lastAngle[0].length);
  if (character === '"' || character === "'") {
    const closed = new RegExp(String.raw`^${character}(?:[^\\\n${character}]|\\.)*${character}`).test(rest);
    const reason = closed
      ? 'this string has an unknown escape; write a backslash as \\\\'
      : 'this string is not closed on its line';
    return source.problem(reason, offset);
  }
  const code = character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, '0');
  const shown = /[!-~]/.test(character) ? quoted(character) : `${quoted(character)} (U+${code})`;
  return unknownWord(source, offset) ?? source.problem(`unexpected character ${shown}`, offset);
}

const unclosedIri = (source: SourceText, offset: number) =>
  source.problem(
    'this IRI is not closed by ">", or holds a space or another character that it may not',
    offset,
  );

export function unexpectedTokenProblem(
  source: SourceText,
  { expected, offset, image }: UnexpectedToken,
): Problem {
  if (Number.isNaN(offset)) {
    return source.problem(`expected ${expected}, but the text ends here`, source.text.trimEnd().length);
  }
  if (image === '<' && /^<\w+:/.test(source.text.slice(offset, offset + 40)))
    return unclosedIri(source, offset);
  const reason = (): string => {
    const found = quoted(image);
    if (/^@(prefix|base)$/.test(image))
      return `${found} is Turtle; write ${image.slice(1).toUpperCase()}, with no final "."`;
    const before = source.text.slice(0, offset).trimEnd();
    if (expected === NEXT_OPERATION) {
      if (STARTS_OPERATION.test(image)) return `expected ";" before ${found}, to end the operation above`;
      return /(^|[;>])$/.test(before.slice(-1))
        ? `expected ${AN_OPERATION}, but found ${found}`
        : `unexpected ${found}`;
    }
    if (expected === '"}"' && STARTS_TERM.test(image) && !before.endsWith('.')) {
      return `expected "." or "}" before ${found}`;
    }
    if (expected === 'an object' && /^[.}]/.test(image)) {
      return `expected an object, but found ${found}; a triple has a subject, a predicate and an object`;
    }
    return `expected ${expected}, but found ${found}`;
  };
  return unknownWord(source, offset) ?? source.problem(reason(), offset);
}
