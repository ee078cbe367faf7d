import { Problem, type Position } from '../../model/problem.js';

export interface Comment {
  /** The comment's text, without its `#`. */
  readonly text: string;
  readonly offset: number;
}

/** A stretch of `SourceText.text`; `end` is just past it. */
export interface Span {
  readonly start: number;
  readonly end: number;
}

const CODEPOINT = String.raw`\\u[0-9A-Fa-f]{4}|\\U[0-9A-Fa-f]{8}`;
const ESCAPES = new RegExp(String.raw`${CODEPOINT}|\\.`, 'gs');

/** Matches brackets, and each comment, string, IRI or escape in which a bracket or `#` has no special meaning. */
const LANDMARKS = new RegExp(
  [
    String.raw`#[^\n\r]*`,
    String.raw`"""(?:[^"\\]|\\.|"(?!""))*"""`,
    String.raw`'''(?:[^'\\]|\\.|'(?!''))*'''`,
    String.raw`"(?:[^"\\\n\r]|\\.)*"`,
    String.raw`'(?:[^'\\\n\r]|\\.)*'`,
    String.raw`<(?:[^<>"{}|^${'`'}\\\0- ]|${CODEPOINT})*>`,
    CODEPOINT,
    String.raw`\\.`,
    String.raw`[()[\]{}]`,
  ].join('|'),
  'gs',
);

const ESCAPED_IN_STRINGS: Record<string, string> = {
  '"': '\\"',
  "'": "\\'",
  '\\': '\\\\',
  '\n': '\\n',
  '\r': '\\r',
};

/** A user's text, prepared for the lexer, with a way back to lines and columns. All offsets are into `text`. */
export class SourceText {
  /** The text with its `\u` escapes decoded and its comments blanked. */
  readonly text: string;
  readonly comments: Comment[] = [];
  readonly #file: string;
  readonly #written: string;
  readonly #lineStarts: number[];
  /** From each offset on, `text` is `lost` characters behind what was written. */
  readonly #shifts: { offset: number; lost: number }[] = [];
  #lost = 0;

  /** Throws if brackets nest deeper than `nesting`, before any recursive pass can see them. */
  constructor(written: string, file: string, nesting: number) {
    this.#file = file;
    this.#written = written.replace(/^\uFEFF/, '');
    const breaks = Array.from(this.#written.matchAll(/\r\n?|\n/g), (found) => found.index + found[0].length);
    this.#lineStarts = [0, ...breaks];
    let depth = 0;
    this.text = this.#written.replace(LANDMARKS, (found: string, index: number) => {
      const offset = index - this.#lost;
      if (found.startsWith('#')) {
        this.comments.push({ text: found.slice(1), offset });
        return ' '.repeat(found.length);
      }
      if (found.length > 1) return this.#decode(found, index);
      depth += '([{'.includes(found) ? 1 : -1;
      if (depth <= nesting) return found;
      throw this.problem(
        `this is nested more than ${nesting} deep; flatten it, or raise limits.rule_nesting`,
        offset,
      );
    });
  }

  #decode(piece: string, start: number): string {
    const inString = piece.startsWith('"') || piece.startsWith("'");
    return piece.replace(ESCAPES, (escape: string, index: number) => {
      if (escape.length === 2) return escape;
      const offset = start + index - this.#lost;
      const code = parseInt(escape.slice(2), 16);
      if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) {
        throw this.problem(`${escape} is not a character; write one past U+FFFF as \\U and 8 digits`, offset);
      }
      const character = String.fromCodePoint(code);
      const decoded = (inString ? ESCAPED_IN_STRINGS[character] : undefined) ?? character;
      this.#lost += escape.length - decoded.length;
      this.#shifts.push({ offset: offset + decoded.length, lost: this.#lost });
      return decoded;
    });
  }

  #asWritten(offset: number): number {
    return offset + (this.#shifts.findLast((shift) => shift.offset <= offset)?.lost ?? 0);
  }

  /** Gives a span as the user wrote it, with its comments and escapes. */
  written({ start, end }: Span): string {
    return this.#written.slice(this.#asWritten(start), this.#asWritten(end));
  }

  position(offset: number): Position {
    const index = this.#asWritten(offset);
    let [low, high] = [0, this.#lineStarts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.#lineStarts[middle]! <= index) low = middle;
      else high = middle - 1;
    }
    return { file: this.#file, line: low + 1, column: index - this.#lineStarts[low]! + 1 };
  }

  problem(reason: string, offset: number): Problem {
    return new Problem(reason, this.position(offset));
  }
}
