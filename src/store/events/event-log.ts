/**
 * events.ndjson, a copy of the events table. Lines are appended after their commit and are not flushed. Lines that a
 * crash or a full disk loses or cuts short are written again from the table.
 */
import { appendFileSync, existsSync, readFileSync, renameSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { syncPath } from '../database.js';
import type { EventTable } from './event-table.js';

const NEWLINE = 0x0a;
const WRITE_SIZE = 64_000;

export const eventLogPath = (folder: string) => join(folder, 'events.ndjson');

export class EventLog {
  readonly #path: string;
  readonly #older: string;
  readonly #sync: boolean;
  /** False until the file is known to hold all that was committed. */
  #whole = false;

  constructor(folder: string, sync: boolean) {
    this.#path = eventLogPath(folder);
    this.#older = `${this.#path}.1`;
    this.#sync = sync;
  }

  get whole(): boolean {
    return this.#whole;
  }

  /** Brings the file up to date with `table`, whose newest events are `added`. If it throws, the next call repairs. */
  follow(table: EventTable, added: readonly string[], rotateAt: number): void {
    if (this.#whole && added.length === 0) return;
    const lines = this.#whole ? added : table.after(this.#repair(table));
    this.#whole = false;
    // The file is opened for each write, so a log that someone moved or emptied simply starts again.
    let size = statSync(this.#path, { throwIfNoEntry: false })?.size ?? 0;
    let text = '';
    for (const line of lines) {
      if (size >= rotateAt || text.length >= WRITE_SIZE) {
        appendFileSync(this.#path, text);
        text = '';
      }
      if (size >= rotateAt) {
        if (this.#sync) syncPath(this.#path);
        renameSync(this.#path, this.#older);
        size = 0;
      }
      text += `${line}\n`;
      size += Buffer.byteLength(line) + 1;
    }
    appendFileSync(this.#path, text);
    this.#whole = true;
  }

  /** Cuts off an incomplete last line, and returns the id of the last logged event that the table also has. */
  #repair(table: EventTable): string | undefined {
    for (const path of [this.#path, this.#older]) {
      if (!existsSync(path)) continue;
      const bytes = readFileSync(path);
      // After a power cut, blocks that were never written read as zeros, perhaps with good ones after them.
      const hole = bytes.indexOf(0);
      let length: number | undefined;
      let shared: string | undefined;
      for (const { id, end } of eventsFromEnd(hole < 0 ? bytes : bytes.subarray(0, hole))) {
        length ??= end;
        // The log is ahead of a database that was restored from a backup or begun afresh.
        if (!table.find(id)) continue;
        shared = id;
        break;
      }
      if ((length ?? 0) < bytes.length) truncateSync(path, length ?? 0);
      if (shared !== undefined) return shared;
    }
    return undefined;
  }
}

function* eventsFromEnd(bytes: Buffer): Generator<{ id: string; end: number }> {
  for (let end = bytes.lastIndexOf(NEWLINE) + 1; end > 1;) {
    const start = bytes.lastIndexOf(NEWLINE, end - 2) + 1;
    const id = idIn(bytes.toString('utf8', start, end));
    if (id !== undefined) yield { id, end };
    end = start;
  }
}

function idIn(line: string): string | undefined {
  try {
    const { id } = JSON.parse(line) as { id?: unknown };
    return typeof id === 'string' ? id : undefined;
  } catch {
    return undefined;
  }
}
