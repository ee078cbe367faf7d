/** A table's file as rows of cells. It can be read more than once, and is never held whole unless it is a pipe. */
import { isAscii } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { pipeline, Readable } from 'node:stream';
import { CsvError, parse, type Options } from 'csv-parse';
import { parse as parseAll } from 'csv-parse/sync';
import { chunkDecoder, likelyEncoding } from '../../model/encoding.js';
import { Problem } from '../../model/problem.js';

export interface TableLine {
  readonly number: number;
  readonly cells: readonly string[];
  /** Where each cell stands in its line, if spaces separate them. */
  readonly spans?: readonly Span[] | undefined;
}

export interface Span {
  readonly text: string;
  readonly start: number;
  readonly end: number;
}

export type TableProgress = (bytesRead: number, bytesInAll: number) => void;

/** How much of a file decides its separator and layout. Node's file streams give chunks of this size too. */
const HEAD = 64 * 1024;
/** `linesAlong` reads a few lines at each of this many places in the file. */
const [PLACES, PLACE_BYTES] = [64, 4096];
const LONGEST_ROW = 1024 * 1024;

/** The first bytes of a ZIP file such as .xlsx, of an .xls workbook, and of a gzip file. */
const BINARY = /^(?:504b0304|d0cf11e0|1f8b)/;

/** Streams the file's bytes: all of them, or those from `start` to `end` inclusive. */
type Bytes = (range?: { start: number; end: number }) => Readable;

/** The encoding to use if the table has no byte-order mark. The first chunk that is not all ASCII shows it. */
async function unmarkedEncoding(head: Buffer, bytes: Bytes): Promise<string> {
  // In UTF-16, every other byte of a header's first letters is zero.
  if (head[0] === 0 && head[2] === 0) return 'utf-16be';
  if (head[1] === 0 && head[3] === 0) return 'utf-16le';
  for await (const chunk of bytes() as AsyncIterable<Buffer>) {
    // A full chunk may end within a character, so only its whole lines count.
    const end = chunk.length === HEAD ? chunk.lastIndexOf('\n') + 1 || HEAD : chunk.length;
    if (!isAscii(chunk)) return likelyEncoding(chunk.subarray(0, end));
  }
  return 'utf-8';
}

export class TableFile {
  readonly #bytes: Bytes;
  readonly #headBytes: Buffer;
  readonly #encoding: string;
  /** The first lines as text, the last of them whole. */
  readonly head: string;
  /** Rewrites the cells of each line. */
  rewrite = (cells: readonly string[]) => cells;

  private constructor(
    readonly path: string,
    readonly size: number,
    bytes: Bytes,
    head: Buffer,
    encoding: string,
  ) {
    this.#bytes = bytes;
    this.#headBytes = head;
    this.#encoding = encoding;
    const text = this.#decoder(false).decode(head);
    const lastEnd = Math.max(text.lastIndexOf('\n'), text.lastIndexOf('\r'));
    this.head = size > head.length && lastEnd > 0 ? text.slice(0, lastEnd) : text;
  }

  static async open(path: string, encoding?: string): Promise<TableFile> {
    try {
      const stats = await stat(path);
      const piped = stats.isFile() ? undefined : await readFile(path);
      const bytes: Bytes = (range) =>
        piped
          ? Readable.from(piped.subarray(range?.start, range && range.end + 1))
          : createReadStream(path, range);
      const head = Buffer.concat(await bytes({ start: 0, end: HEAD - 1 }).toArray());
      if (BINARY.test(head.toString('hex', 0, 4)))
        throw new Problem(`${path} is a workbook or an archive; save or unpack it as CSV`);
      encoding ??= await unmarkedEncoding(head, bytes);
      return new TableFile(path, piped?.length ?? stats.size, bytes, head, encoding);
    } catch (error) {
      throw error instanceof Problem
        ? error
        : new Problem(`cannot read ${path}: ${(error as Error).message}`);
    }
  }

  headLines(separator: string): TableLine[] {
    return this.#linesOf(this.head, separator);
  }

  #linesOf(text: string, separator: string): TableLine[] {
    const records = parseAll(text, { ...this.#dialect(separator), skip_records_with_error: true });
    return records.map(numbering(separator, this.rewrite));
  }

  /** A sample of the lines after the head, taken at even steps. Their `number` is not their place in the file. */
  async linesAlong(separator: string): Promise<TableLine[]> {
    const lines: TableLine[] = [];
    for (let place = 1; place <= PLACES; place++) {
      // An even offset falls between the characters of UTF-16.
      const start = 2 * Math.floor((HEAD + ((this.size - HEAD - PLACE_BYTES) * place) / PLACES) / 2);
      const bytes = Buffer.concat(await this.#bytes({ start, end: start + PLACE_BYTES - 1 }).toArray());
      const whole = this.#decoder(false)
        .decode(bytes)
        .split(/[\r\n]+/)
        .slice(1, -1);
      lines.push(...this.#linesOf(whole.join('\n'), separator));
    }
    return lines;
  }

  async *lines(separator: string, progress?: TableProgress): AsyncGenerator<TableLine> {
    const numbered = numbering(separator, this.rewrite);
    // The callback can ignore a failure, since the loop below throws it.
    const records = pipeline(Readable.from(this.#text(progress)), parse(this.#dialect(separator)), () => {});
    let line: TableLine | undefined;
    try {
      for await (const cells of records) yield (line = numbered(cells as string[]));
    } catch (error) {
      if (!(error instanceof CsvError)) throw error;
      const cause = error.code === 'CSV_MAX_RECORD_SIZE' ? 'a row is over 1 MB long' : 'a row cannot be read';
      const at = { file: this.path, line: (line?.number ?? 0) + 1, column: 1 };
      throw new Problem(
        `${cause}, here or below; is a quote left open? (${error.message.slice(0, 120)})`,
        at,
      );
    }
  }

  async *#text(progress: TableProgress | undefined): AsyncGenerator<string> {
    const decoder = this.#decoder(true);
    let read = 0;
    for await (const chunk of this.#bytes() as AsyncIterable<Buffer>) {
      let text: string;
      try {
        text = decoder.decode(chunk, { stream: true });
      } catch {
        throw new Problem(
          `${this.path} is not all ${decoder.encoding}; name its encoding, as in --encoding windows-1252`,
        );
      }
      yield text;
      progress?.((read += chunk.length), this.size);
    }
  }

  #decoder(fatal: boolean) {
    try {
      return chunkDecoder(this.#headBytes, this.#encoding, { fatal });
    } catch {
      throw new Problem(`--encoding: "${this.#encoding}" is not known; try utf-8, utf-16le or windows-1252`);
    }
  }

  #dialect(separator: string): Options {
    return {
      delimiter: separator,
      record_delimiter: ['\r\n', '\n', '\r'],
      relax_column_count: true,
      relax_quotes: true,
      trim: /[,;|]/.test(separator) && (this.head.includes(`${separator} "`) || /" +[\r\n]/.test(this.head)),
      max_record_size: LONGEST_ROW,
    };
  }
}

function numbering(separator: string, rewrite: TableFile['rewrite']): (cells: string[]) => TableLine {
  let next = 1;
  return (cells) => {
    const number = next++;
    for (const cell of cells) if (cell.includes('\n')) next += cell.split('\n').length - 1;
    if (separator !== ' ') return { number, cells: rewrite(cells) };
    // Spaces align columns, so a run of them is one separator.
    const spans: Span[] = [];
    let start = 0;
    for (const text of cells) {
      if (text !== '') spans.push({ text, start, end: start + text.length });
      start += text.length + 1;
    }
    return { number, cells: rewrite(spans.map(({ text }) => text)), spans };
  };
}
