/** A table's file as rows of cells. It can be read more than once, and is never held whole unless it is a pipe. */
import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { pipeline, Readable } from 'node:stream';
import { CsvError, parse, type Options } from 'csv-parse';
import { parse as parseAll } from 'csv-parse/sync';
import { Problem } from '../../model/problem.js';

export interface Line {
  readonly number: number;
  readonly cells: readonly string[];
}

export type Progress = (bytesRead: number, bytesInAll: number) => void;

/** How much of a file decides its encoding, separator and layout. */
const HEAD = 64 * 1024;
/** A look along a file takes a few lines from each of so many places. */
const [PLACES, PLACE_BYTES] = [64, 4096];
const LONGEST_ROW = 1024 * 1024;

function encodingOf(head: Buffer): string {
  if (head[0] === 0xfe || (head[0] === 0 && head[2] === 0)) return 'utf-16be';
  if (head[0] === 0xff || (head[1] === 0 && head[3] === 0)) return 'utf-16le';
  return isUtf8(head.subarray(0, head.lastIndexOf('\n') + 1 || head.length)) ? 'utf-8' : 'windows-1252';
}

/** Workbooks, old and new, and archives. */
const BINARY = /^(?:504b0304|d0cf11e0|1f8b)/;

/** All of them, or those from `start` up to and with `end`. */
type Bytes = (range?: { start: number; end: number }) => Readable;

export class TableFile {
  readonly #bytes: Bytes;
  readonly #encoding: string;
  /** The first lines as text, the last of them whole. */
  readonly head: string;

  private constructor(
    readonly path: string,
    readonly size: number,
    bytes: Bytes,
    head: Buffer,
    encoding = encodingOf(head),
  ) {
    if (BINARY.test(head.toString('hex', 0, 4)))
      throw new Problem(`${path} is a workbook or an archive; save or unpack it as CSV`);
    this.#bytes = bytes;
    this.#encoding = encoding;
    const text = this.#decoder(false).decode(head);
    const lastEnd = Math.max(text.lastIndexOf('\n'), text.lastIndexOf('\r'));
    this.head = size > head.length && lastEnd > 0 ? text.slice(0, lastEnd) : text;
  }

  static async open(path: string, encoding?: string): Promise<TableFile> {
    try {
      const stats = await stat(path);
      if (!stats.isFile()) {
        const all = await readFile(path);
        const bytes: Bytes = (range) => Readable.from(range ? all.subarray(range.start, range.end + 1) : all);
        return new TableFile(path, all.length, bytes, all.subarray(0, HEAD), encoding);
      }
      const head = Buffer.concat(await createReadStream(path, { end: HEAD - 1 }).toArray());
      return new TableFile(path, stats.size, (range) => createReadStream(path, range), head, encoding);
    } catch (error) {
      throw error instanceof Problem
        ? error
        : new Problem(`cannot read ${path}: ${(error as Error).message}`);
    }
  }

  headLines(separator: string): Line[] {
    return this.#linesOf(this.head, separator);
  }

  #linesOf(text: string, separator: string): Line[] {
    const records = parseAll(text, { ...this.#dialect(separator), skip_records_with_error: true });
    return records.map(numbering(separator));
  }

  /** Lines from all along what follows the head, without their true numbers. */
  async linesAlong(separator: string): Promise<Line[]> {
    const lines: Line[] = [];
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

  async *lines(separator: string, progress?: Progress): AsyncGenerator<Line> {
    const numbered = numbering(separator);
    // A failure of either stream comes out of the loop.
    const records = pipeline(Readable.from(this.#text(progress)), parse(this.#dialect(separator)), () => {});
    let line: Line | undefined;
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

  async *#text(progress: Progress | undefined): AsyncGenerator<string> {
    const decoder = this.#decoder(true);
    let read = 0;
    for await (const chunk of this.#bytes() as AsyncIterable<Buffer>) {
      let text: string;
      try {
        text = decoder.decode(chunk, { stream: true });
      } catch {
        throw new Problem(
          `${this.path} is not all ${this.#encoding}; name its encoding, as in --encoding windows-1252`,
        );
      }
      yield text;
      progress?.((read += chunk.length), this.size);
    }
  }

  #decoder(fatal: boolean) {
    try {
      return new TextDecoder(this.#encoding, { fatal });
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

function numbering(separator: string): (cells: string[]) => Line {
  let next = 1;
  return (cells) => {
    const number = next++;
    for (const cell of cells) if (cell.includes('\n')) next += cell.split('\n').length - 1;
    // Spaces align columns, so a run of them is one separator.
    return { number, cells: separator === ' ' ? cells.filter((cell) => cell !== '') : cells };
  };
}
