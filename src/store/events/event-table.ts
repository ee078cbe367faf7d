import type { Database, Statement } from 'better-sqlite3';
import type { DerivedEvent } from '../../model/derived-event.js';
import { quadFromParts, quadParts, type QuadParts } from '../../rdf/codec.js';
import type { StoredEvent } from '../commit.js';
import { keptTimeOf } from '../history/kept-events.js';
import { lossOf, type Loss } from '../history/losses.js';
import { parseStored } from '../packing.js';

const ROW_OVERHEAD = 48;

/** A derived event as it is stored, logged and held in memory while the disk fails. */
export interface EventRow {
  readonly id: string;
  readonly json: string;
  readonly evidence: string | null;
  /** These two are for the history, and are set only until the row is written. */
  readonly keptTime?: number;
  readonly loss?: Loss;
}

export function toEventRow({ event, evidence }: StoredEvent): EventRow {
  const quads = evidence?.length ? JSON.stringify(evidence.map(quadParts)) : null;
  return {
    id: event.id,
    json: JSON.stringify(event),
    evidence: quads,
    keptTime: keptTimeOf(event),
    loss: lossOf(event),
  };
}

export function fromEventRow({ json, evidence }: EventRow): Required<StoredEvent> {
  const quads = parseStored<QuadParts[]>(evidence ?? '[]').map(quadFromParts);
  return { event: parseStored<DerivedEvent>(json), evidence: quads };
}

export function eventRowSize({ json, evidence }: EventRow): number {
  return Buffer.byteLength(json) + Buffer.byteLength(evidence ?? '') + ROW_OVERHEAD;
}

/** The derived events in order. As in the history, a row's `position` is the count of bytes up to its end. */
export class EventTable {
  readonly #insert: Statement<[number, string, string, string | null]>;
  readonly #prune: Statement<[number]>;
  readonly #end: Statement<[], number | null>;
  readonly #find: Statement<[string], EventRow & { position: number }>;
  readonly #after: Statement<[number, number], { position: number; json: string }>;
  readonly #before: Statement<[number, number], { position: number; json: string }>;

  constructor(database: Database) {
    this.#insert = database.prepare('INSERT INTO events VALUES (?, ?, ?, ?)');
    this.#prune = database.prepare('DELETE FROM events WHERE position <= ?');
    this.#end = database.prepare<[], number | null>('SELECT max(position) FROM events').pluck();
    this.#find = database.prepare('SELECT * FROM events WHERE id = ? ORDER BY position DESC LIMIT 1');
    const page = 'SELECT position, json FROM events WHERE position';
    this.#after = database.prepare(`${page} > ? ORDER BY position LIMIT ?`);
    this.#before = database.prepare(`${page} < ? ORDER BY position DESC LIMIT ?`);
  }

  /**
   * Adds `rows`, and prunes the table to `bytes`. The new rows always stay, since they are not yet in events.ndjson.
   */
  append(rows: readonly EventRow[], bytes: number): void {
    if (rows.length === 0) return;
    const start = this.#end.get() ?? 0;
    let position = start;
    for (const row of rows) this.#insert.run((position += eventRowSize(row)), row.id, row.json, row.evidence);
    // The last event in events.ndjson stays too, because a repair of that file continues from it.
    this.#prune.run(Math.min(start - 1, position - bytes));
  }

  find(id: string): (EventRow & { position: number }) | undefined {
    return this.#find.get(id);
  }

  /** The JSON of the events after `id`, oldest first; of all of them if `id` is not among them. */
  after(id: string | undefined): Generator<string> {
    return pages(this.#after, (id === undefined ? undefined : this.find(id)?.position) ?? 0);
  }

  newestFirst(): Generator<string> {
    return pages(this.#before, Infinity);
  }
}

/** Leaves no statement running between rows, so the consumer may write, wait or stop early. */
function* pages(
  page: Statement<[number, number], { position: number; json: string }>,
  from: number,
): Generator<string> {
  for (let rows = page.all(from, 16); rows.length > 0; rows = page.all(rows.at(-1)!.position, 256))
    for (const { json } of rows) yield json;
}

/** Parses the first `count` events that `wanted` lets through. */
export function takeEvents(
  texts: Iterable<string>,
  count: number,
  wanted: (event: DerivedEvent) => boolean = () => true,
): DerivedEvent[] {
  const events: DerivedEvent[] = [];
  for (const json of texts) {
    if (events.length >= count) break;
    const event = parseStored<DerivedEvent>(json);
    if (wanted(event)) events.push(event);
  }
  return events;
}
