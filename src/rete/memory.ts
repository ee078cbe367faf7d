/**
 * The rows that a junction and its joins hold: a bucket for each key, and in it an entry for each row. Both are runs of
 * cells in one array, and are known by their position. A stream takes out one row for each that it puts in, so the
 * cells are reused. As objects they would be three times the size, scattered over the heap, and copied by the
 * collector.
 */
import { finishHash, sameTerm, type Row, type Term } from '../rdf/term.js';
import { HashIndex } from './hash-index.js';
import { hashSlots, mixHash, type Slots } from './row.js';

/** Buckets and entries are positions in the array. There is nothing at 0, which ends a list. */
export type Bucket = number;
export type Entry = number;

// A bucket's cells: the heads of two lists of entries, a size, and then the terms of its key.
const SHARED = 0;
const PARTNERS = 1;
/** How many entries the bucket has. The count is negated once they are in the index of crowded entries. */
const SIZE = 2;
const KEY = 3;

// An entry's cells. The cells that its `InputTable` has given out follow these.
const NEXT = 0;
const PREVIOUS = 1;
const WEIGHT = 2;
const SHELF = 3;
const OWN_CELLS = 4;

/** A bucket with up to this many entries is searched in turn. A larger one is crowded, and gets an index. */
const CROWDED = 12;
/** A smaller memory is never worth compacting. */
const MANY_CELLS = 16_384;

export interface Partner {
  /** Is called when a row of the shared input has come or gone, for each of this join's entries with the same key. */
  meet(entry: Entry, sharedRow: Row, weight: number): void;
}

/** The layout of one input's entries. It keeps only the slots asked for, so rows that differ in others merge. */
export class InputTable {
  /** How many entries the input has. */
  size = 0;
  /** How many cells an entry has. */
  width = OWN_CELLS;
  /** The slots of a row that are kept. `cells` has the cell for each. */
  readonly slots: number[] = [];
  readonly cells: number[] = [];
  firstFree: Entry = 0;

  constructor(
    readonly key: Slots,
    /** The join that this input belongs to, or `undefined` for the shared input. */
    readonly partner: Partner | undefined,
    /** Makes the hashes of this input's rows differ from those of equal rows in other inputs. */
    readonly salt: number,
  ) {}

  /** Keeps a slot, and gives its cell. Like `reserve`, this may be called only before any row has entered. */
  keep(slot: number): number {
    if (!this.slots.includes(slot)) {
      this.slots.push(slot);
      this.cells.push(this.reserve());
    }
    return this.cells[this.slots.indexOf(slot)]!;
  }

  /** Gives a new cell in each entry, in which the join can keep a number. */
  reserve(): number {
    return this.width++;
  }
}

export interface MemoryOwner {
  /** How many entries all of the owner's memories hold. */
  held: number;
  /** Asks for `compact` to be called when no position is in use. */
  compactLater(memory: JoinMemory): void;
}

export class JoinMemory {
  #cells: (number | Term | InputTable | undefined)[] = [undefined];
  #freeCells = 0;
  #firstFreeBucket: Bucket = 0;
  #buckets = new HashIndex();
  #crowded: HashIndex | undefined = undefined;
  #tables: InputTable[] = [];
  /** The inputs of joins that have been closed. Their entries are still there. */
  #retired: InputTable[] = [];
  readonly #owner: MemoryOwner;
  readonly #keyWidth: number;

  constructor(owner: MemoryOwner, keyWidth: number) {
    this.#owner = owner;
    this.#keyWidth = keyWidth;
  }

  /** Adds an input. `key` lists the slots in which its rows have the key's terms. */
  table(key: Slots, partner?: Partner): InputTable {
    const table = new InputTable(key, partner, finishHash(Math.imul(this.#tables.length, 0x2c1b3c6d)));
    this.#tables.push(table);
    return table;
  }

  firstOfShared(bucket: Bucket): Entry {
    return this.number(bucket, SHARED);
  }

  firstOfPartners(bucket: Bucket): Entry {
    return this.number(bucket, PARTNERS);
  }

  next(entry: Entry): Entry {
    return this.number(entry, NEXT);
  }

  weight(entry: Entry): number {
    return this.number(entry, WEIGHT);
  }

  tableOf(entry: Entry): InputTable {
    return this.#cells[entry + SHELF] as InputTable;
  }

  term(entry: Entry, cell: number): Term | undefined {
    return this.#cells[entry + cell] as Term | undefined;
  }

  number(position: number, cell: number): number {
    return this.#cells[position + cell] as number;
  }

  setNumber(entry: Entry, cell: number, value: number): void {
    this.#cells[entry + cell] = value;
  }

  /** Finds or makes the bucket for a row's key. Pass it to `change` next, or an empty bucket would stay. */
  bucket({ key }: InputTable, row: Row): Bucket {
    const cells = this.#cells;
    const hash = hashSlots(row, key);
    for (let bucket = this.#buckets.first(hash); bucket !== 0; bucket = this.#buckets.next(hash)) {
      let same = 0;
      while (same < key.length && sameTerm(cells[bucket + KEY + same] as Term, row[key[same]!])) same++;
      if (same === key.length) return bucket;
    }

    const bucket = this.#reuseOrAdd(this.#firstFreeBucket, KEY + key.length);
    this.#firstFreeBucket = this.number(bucket, SIZE);
    cells[bucket + SIZE] = 0;
    for (let index = 0; index < key.length; index++) cells[bucket + KEY + index] = row[key[index]!];
    this.#buckets.add(hash, bucket);
    return bucket;
  }

  /**
   * Adds `weight` to a row and returns its entry, whose weight is 0 if the row has gone. Even then, the entry's
   * reserved cells and the bucket's lists can be read until the next call.
   */
  change(bucket: Bucket, table: InputTable, row: Row, weight: number): Entry {
    const entry = this.#find(bucket, table, row) || this.#add(bucket, table, row);
    const total = this.weight(entry) + weight;
    this.#cells[entry + WEIGHT] = total;
    if (total === 0) this.#remove(bucket, table, entry);
    return entry;
  }

  /** Has an input's entries removed at the next `purge`. */
  retire(table: InputTable): void {
    if (!this.#tables.includes(table)) return;
    this.#tables = this.#tables.filter((each) => each !== table);
    this.#retired.push(table);
    this.#owner.compactLater(this);
  }

  /** Removes the entries of retired inputs. No list may be in the middle of a walk. Other entries keep their places. */
  purge(): void {
    if (this.#retired.length === 0) return;
    const retired = this.#retired.filter((table) => table.size > 0);
    this.#retired = [];
    if (retired.length === 0) return;
    const buckets: Bucket[] = [];
    this.#buckets.forEach((_, bucket) => buckets.push(bucket));
    for (const bucket of buckets) {
      for (let entry = this.firstOfPartners(bucket), next; entry !== 0; entry = next) {
        next = this.next(entry);
        if (retired.includes(this.tableOf(entry))) this.#remove(bucket, this.tableOf(entry), entry);
      }
    }
  }

  /** Takes all the entries off the owner's count. The memory must not be changed again. */
  close(): void {
    for (const table of [...this.#tables, ...this.#retired]) this.#owner.held -= table.size;
    [this.#tables, this.#retired] = [[], []];
  }

  /** Gives back the room that a burst of rows has left. Every position changes. */
  compact(): void {
    this.purge();
    if (!this.#isSparse()) return;
    const [old, buckets] = [this.#cells, this.#buckets];
    this.#cells = [undefined];
    this.#buckets = new HashIndex();
    this.#crowded = undefined;
    this.#freeCells = this.#firstFreeBucket = 0;
    for (const table of this.#tables) table.firstFree = 0;
    const copy = (from: number, width: number) => this.#cells.push(...old.slice(from, from + width)) - width;

    buckets.forEach((hash, from) => {
      const bucket = copy(from, KEY + this.#keyWidth);
      this.#cells.fill(0, bucket, bucket + KEY);
      this.#buckets.add(hash, bucket);
      for (const list of [SHARED, PARTNERS]) {
        for (let entry = old[from + list] as Entry; entry !== 0; entry = old[entry + NEXT] as Entry) {
          const table = old[entry + SHELF] as InputTable;
          this.#link(bucket, table, copy(entry, table.width));
        }
      }
    });
  }

  #find(bucket: Bucket, table: InputTable, row: Row): Entry {
    if (this.number(bucket, SIZE) >= 0) {
      let entry = this.number(bucket, listOf(table));
      while (entry !== 0 && !this.#holds(entry, table, row)) entry = this.next(entry);
      return entry;
    }
    const hash = hashInBucket(hashSlots(row, table.slots), table, bucket);
    let entry = this.#crowded!.first(hash);
    while (entry !== 0 && !this.#holds(entry, table, row)) entry = this.#crowded!.next(hash);
    return entry;
  }

  #holds(entry: Entry, table: InputTable, row: Row): boolean {
    if (this.tableOf(entry) !== table) return false;
    const { slots, cells } = table;
    for (let index = 0; index < slots.length; index++)
      if (!sameTerm(this.term(entry, cells[index]!), row[slots[index]!])) return false;
    return true;
  }

  #add(bucket: Bucket, table: InputTable, row: Row): Entry {
    const { slots, cells } = table;
    const entry = this.#reuseOrAdd(table.firstFree, table.width);
    if (entry === table.firstFree) table.firstFree = this.next(entry);
    else this.#cells[entry + SHELF] = table;
    for (let index = 0; index < slots.length; index++)
      this.#cells[entry + cells[index]!] = row[slots[index]!];
    this.#link(bucket, table, entry);
    table.size++;
    this.#owner.held++;
    return entry;
  }

  #link(bucket: Bucket, table: InputTable, entry: Entry): void {
    const cells = this.#cells;
    const next = this.number(bucket, listOf(table));
    cells[entry + NEXT] = next;
    cells[entry + PREVIOUS] = 0;
    if (next !== 0) cells[next + PREVIOUS] = entry;
    cells[bucket + listOf(table)] = entry;

    const size = this.number(bucket, SIZE);
    if (size >= 0 && size < CROWDED) cells[bucket + SIZE] = size + 1;
    else this.#crowd(bucket, entry, size);
  }

  #crowd(bucket: Bucket, newest: Entry, size: number): void {
    const crowded = (this.#crowded ??= new HashIndex());
    this.#cells[bucket + SIZE] = -Math.abs(size) - 1;
    if (size < 0) return crowded.add(this.#hashOf(bucket, newest), newest);
    for (const list of [SHARED, PARTNERS]) {
      for (let entry = this.number(bucket, list); entry !== 0; entry = this.next(entry))
        crowded.add(this.#hashOf(bucket, entry), entry);
    }
  }

  #remove(bucket: Bucket, table: InputTable, entry: Entry): void {
    const cells = this.#cells;
    const next = this.next(entry);
    const previous = this.number(entry, PREVIOUS);
    if (next !== 0) cells[next + PREVIOUS] = previous;
    cells[previous === 0 ? bucket + listOf(table) : previous + NEXT] = next;

    const size = this.number(bucket, SIZE);
    if (size < 0) this.#crowded!.remove(this.#hashOf(bucket, entry), entry);
    for (let index = 0; index < table.cells.length; index++) cells[entry + table.cells[index]!] = undefined;
    cells[entry + NEXT] = table.firstFree;
    table.firstFree = entry;
    table.size--;
    this.#owner.held--;
    this.#free(table.width);

    if (Math.abs(size) > 1) {
      cells[bucket + SIZE] = size < 0 ? size + 1 : size - 1;
      return;
    }
    let hash = 1;
    for (let index = 0; index < this.#keyWidth; index++) {
      hash = mixHash(hash, cells[bucket + KEY + index] as Term);
      cells[bucket + KEY + index] = undefined;
    }
    this.#buckets.remove(finishHash(hash), bucket);
    cells[bucket + SIZE] = this.#firstFreeBucket;
    this.#firstFreeBucket = bucket;
    this.#free(KEY + this.#keyWidth);
  }

  #hashOf(bucket: Bucket, entry: Entry): number {
    const table = this.tableOf(entry);
    let hash = 1;
    for (const cell of table.cells) hash = mixHash(hash, this.term(entry, cell));
    return hashInBucket(finishHash(hash), table, bucket);
  }

  /** Takes the free run of cells if there is one, or else adds a run of zeros. */
  #reuseOrAdd(free: number, width: number): number {
    if (free !== 0) {
      this.#freeCells -= width;
      return free;
    }
    for (let cell = 0; cell < width; cell++) this.#cells.push(0);
    return this.#cells.length - width;
  }

  #free(cells: number): void {
    this.#freeCells += cells;
    if (this.#isSparse()) this.#owner.compactLater(this);
  }

  #isSparse(): boolean {
    return this.#freeCells > MANY_CELLS && this.#freeCells * 8 > this.#cells.length * 7;
  }
}

const listOf = (table: InputTable) => (table.partner === undefined ? SHARED : PARTNERS);

/** Equal rows of one input get different hashes in different buckets, so an entry need not store its bucket. */
const hashInBucket = (hashOfRow: number, table: InputTable, bucket: Bucket) =>
  hashOfRow ^ table.salt ^ bucket;
