import { isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, visit } from 'yaml';
import type { Document, Node, YAMLError } from 'yaml';
import { Problem, type Position } from '../model/problem.js';
import { readText } from './text-file.js';

export type KeyPath = readonly PropertyKey[];

/** A YAML file that knows where each of its keys and values stands. */
export class YamlFile {
  /** Plain data; `{}` for a file with nothing in it. */
  readonly value: unknown;
  readonly #document: Document;
  readonly #lines = new LineCounter();

  constructor(
    readonly file: string,
    text = readText(file),
  ) {
    const options = { lineCounter: this.#lines, prettyErrors: false, stringKeys: true, merge: true };
    this.#document = parseDocument(text, options);
    const [error] = [...this.#document.errors, ...this.#document.warnings];
    const fence = error && /^[ \t]*(?:```|~~~)/m.exec(text);
    if (fence)
      throw new Problem(
        'this is a code fence, which is no part of YAML; remove it, and the one that closes it',
        this.#position(fence.index),
      );
    if (error) throw new Problem(explained(error, text), this.#position(error.pos[0]));
    visit(this.#document, {
      Alias: (_, alias, above) => {
        const anchor = alias.resolve(this.#document);
        if (anchor && !above.includes(anchor)) return;
        const cause = anchor
          ? `*${alias.source} stands inside &${alias.source}, and a value cannot hold itself`
          : 'YAML reads a leading * as an alias; put the value in quotes';
        throw new Problem(cause, this.#start(alias));
      },
    });
    try {
      this.value = this.#document.toJS({ maxAliasCount: 100_000 }) ?? {};
    } catch (error) {
      throw new Problem((error as Error).message, this.#position(0));
    }
  }

  /** Whether the file holds nothing, or only comments. */
  get isEmpty(): boolean {
    return this.#document.contents === null;
  }

  /** Where the key at `path` is written, or else the nearest one above it. */
  keyAt(path: KeyPath): Position {
    return this.#start(this.#find(path).key);
  }

  /** Where the value at `path` begins; for a map or a list of several lines, that is its key. */
  valueAt(path: KeyPath): Position {
    const { key, value } = this.#find(path);
    return this.#start(isScalar(value) && value.source !== '' ? value : key);
  }

  /** Where character `offset` of the text at `path` is, as nearly as its quoting lets that be known. */
  textAt(path: KeyPath, offset: number): Position {
    const { value } = this.#find(path);
    if (!isScalar(value) || !value.range) return this.valueAt(path);
    const [start, end] = value.range;
    const quotes = value.type === 'PLAIN' ? 0 : 1;
    const verbatim = end - start === String(value.source).length + 2 * quotes;
    return this.#position(verbatim ? start + quotes + offset : start);
  }

  #find(path: KeyPath): { key: unknown; value: unknown } {
    let found: { key: unknown; value: unknown } = {
      key: this.#document.contents,
      value: this.#document.contents,
    };
    for (const step of path) {
      const parent = isAlias(found.value) ? found.value.resolve(this.#document) : found.value;
      const item: unknown = isSeq(parent) ? parent.items[Number(step)] : undefined;
      const pair = isMap(parent)
        ? parent.items.find(({ key }) => isScalar(key) && key.value === step)
        : item && { key: item, value: item };
      if (!pair) break;
      found = pair as typeof found;
    }
    return found;
  }

  #start(node: unknown): Position {
    return this.#position((isNode(node) ? (node as Node).range?.[0] : 0) ?? 0);
  }

  #position(offset: number): Position {
    const { line, col } = this.#lines.linePos(offset);
    return { file: this.file, line: Math.max(1, line), column: line === 0 ? 1 : col };
  }
}

// The parser's messages may quote the file, which may hold a password, so the usual mistakes get messages of our own.
function explained({ code, message, pos: [start, end] }: YAMLError, text: string): string {
  if (text.slice(start - 1, start + 1) === '${') return 'inside { } or [ ], "${NAME}" must be in quotes';
  switch (code) {
    case 'DUPLICATE_KEY':
      return `the key ${/^[^:\n]*/.exec(text.slice(start, end + 100))![0]} is given twice`;
    case 'TAB_AS_INDENT':
      return 'YAML is indented with spaces, not tabs';
    case 'BLOCK_AS_IMPLICIT_KEY':
      return 'a value that holds ": " must be in quotes; or else the next line is indented too far';
    case 'MULTILINE_IMPLICIT_KEY':
      return 'a key must be followed by a colon and an ordinary space';
    case 'MULTIPLE_DOCS':
      return 'the file must be one YAML document; remove this "---"';
    case 'TAG_RESOLVE_FAILED':
      return 'YAML reads a leading ! as a tag; put the value in quotes';
    case 'NON_STRING_KEY':
    case 'UNEXPECTED_TOKEN':
      return 'YAML does not expect this here; check the indentation, and put text with { } [ ] or quotes in quotes';
    default:
      return message;
  }
}
