/**
 * A span's past is a list of pieces, oldest first. A piece is one value for as long as it stood, or one reading. Once
 * there are some hundreds, a new one is merged into the one before, so their number does not grow with the readings.
 *
 * Pieces lie in pages of plain numbers. A page is one stored row, and is never changed in place.
 */
import type { SpanFunction } from './definition.js';

export interface Piece {
  readonly from: number;
  readonly to: number;
  /** What the piece adds to its function's result: its area, its least value, its first value, and so on. */
  readonly amount: number;
  /** For how many of its milliseconds a value stood. */
  readonly weight: number;
}

export interface Page {
  readonly id: number;
  /** The four numbers of each piece, in the order above. */
  readonly cells: readonly number[];
}

const CELLS = 4;
const PIECES_IN_A_PAGE = 8;
/** Until a span has this many pages, its pieces are kept apart. */
const EXACT_PAGES = 42;

const add = (older: number, newer: number) => older + newer;
const first = (older: number) => older;

/** Each gives the amount of two pieces together. */
const MERGES: Record<SpanFunction, (older: number, newer: number) => number> = {
  min: Math.min,
  max: Math.max,
  change: first,
  increase: first,
  sum: add,
  count: add,
  avg: add,
  integral: add,
  time: add,
};

/** Whether the function weighs values by time. Its amounts are then areas, in value × milliseconds. */
export const isArea = (name: SpanFunction) => name === 'avg' || name === 'integral' || name === 'time';

const pieceAt = (cells: readonly number[], at: number): Piece => ({
  from: cells[at]!,
  to: cells[at + 1]!,
  amount: cells[at + 2]!,
  weight: cells[at + 3]!,
});

export function newestPiece(pages: readonly Page[]): Piece | undefined {
  const cells = pages.at(-1)?.cells;
  return cells && pieceAt(cells, cells.length - CELLS);
}

/** Merges the piece into the newest, which must exist. */
export function merge(name: SpanFunction, pages: readonly Page[], piece: Piece): readonly Page[] {
  const { id, cells } = pages.at(-1)!;
  const { from, amount, weight } = newestPiece(pages)!;
  const merged = MERGES[name](amount, piece.amount);
  return pages.with(-1, {
    id,
    cells: cells.slice(0, -CELLS).concat([from, piece.to, merged, weight + piece.weight]),
  });
}

export function append(pages: readonly Page[], { from, to, amount, weight }: Piece): readonly Page[] {
  const last = pages.at(-1);
  const cells = [from, to, amount, weight];
  if (last && last.cells.length < CELLS * PIECES_IN_A_PAGE)
    return pages.with(-1, { id: last.id, cells: last.cells.concat(cells) });
  return [...pages, { id: last ? last.id + 1 : 0, cells }];
}

/** Merges neighbours into pieces that are at most `length` long. */
export function mergeAll(name: SpanFunction, pages: readonly Page[], length: number): readonly Page[] {
  let merged: readonly Page[] = [];
  for (const { cells } of pages)
    for (let at = 0; at < cells.length; at += CELLS) {
      const piece = pieceAt(cells, at);
      const fits = piece.to - (newestPiece(merged)?.from ?? -Infinity) <= length;
      merged = fits ? merge(name, merged, piece) : append(merged, piece);
    }
  return merged;
}

export const isCrowded = (pages: readonly Page[]) => pages.length >= EXACT_PAGES;

/** Drops the pages that hold nothing after `start`. */
export function since(pages: readonly Page[], start: number): readonly Page[] {
  const kept = pages.findIndex(({ cells }) => cells.at(-3)! > start);
  return kept === 0 ? pages : kept < 0 ? [] : pages.slice(kept);
}

/** Gives the end of the oldest piece that ends after `start`, or `Infinity`. */
export function firstEnd(pages: readonly Page[], start: number): number {
  for (const { cells } of pages)
    for (let at = 1; at < cells.length; at += CELLS) if (cells[at]! > start) return cells[at]!;
  return Infinity;
}

/** Gives the amount and weight of all that lies after `start`, in the pages and then in `open`, unless nothing does. */
export function amountAfter(
  name: SpanFunction,
  pages: readonly Page[],
  open: Piece | undefined,
  start: number,
) {
  const [together, area] = [MERGES[name], isArea(name)];
  let total = 0;
  let totalWeight = -1;
  for (let index = 0; index <= pages.length; index++) {
    const cells = pages[index]?.cells ?? (open ? [open.from, open.to, open.amount, open.weight] : []);
    for (let at = 0; at < cells.length; at += CELLS) {
      const from = cells[at]!;
      const to = cells[at + 1]!;
      if (to <= start) continue;
      let amount = cells[at + 2]!;
      let weight = cells[at + 3]!;
      if (from < start) {
        weight = (weight * (to - start)) / (to - from);
        if (area) amount = (amount * (to - start)) / (to - from);
      }
      total = totalWeight < 0 ? amount : together(total, amount);
      totalWeight = Math.max(totalWeight, 0) + weight;
    }
  }
  return totalWeight < 0 ? undefined : { amount: total, weight: totalWeight };
}
