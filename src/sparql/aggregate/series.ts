/** Aggregates of values in time order. Values of one time are in term order. */
import type { Term } from '../../rdf/term.js';
import { datumOf } from '../../rdf/xsd/datum.js';
import { doubleLiteral, instantOf } from '../../rdf/xsd/literals.js';
import { isNumeric, toDouble } from '../../rdf/xsd/numbers.js';
import { compareTerms } from '../../rdf/xsd/order.js';
import { CountedTree } from './counted-tree.js';
import { DoubleSum } from './double-sum.js';

/** `rg:first` or `rg:last`. A row that lacks its value or its time is passed over. */
export class SeriesEnd {
  readonly #end: 'first' | 'last';
  readonly #points = new CountedTree<{ value: Term; time: Term }>(
    (a, b) => compareTerms(a.time, b.time) || compareTerms(a.value, b.value),
  );

  constructor(end: 'first' | 'last') {
    this.#end = end;
  }

  add(value: Term | undefined, time: Term | undefined, weight: number): void {
    if (value && time) this.#points.add({ value, time }, weight);
  }

  result(): Term | undefined {
    return this.#points[this.#end]?.value;
  }
}

interface Point {
  readonly value: number;
  readonly milliseconds: number;
}

function finiteOf(term: Term): number | undefined {
  const datum = datumOf(term);
  return isNumeric(datum) && Number.isFinite(toDouble(datum)) ? toDouble(datum) : undefined;
}

/** `rg:integral`, by the trapezoid rule, in value·seconds. A point that comes or goes changes only two trapezoids. */
export class Integral {
  readonly #points = new CountedTree<Point>((a, b) => a.milliseconds - b.milliseconds || a.value - b.value);
  readonly #area = new DoubleSum();
  #errors = 0;

  add(term: Term | undefined, time: Term | undefined, weight: number): void {
    if (!term || !time) return;
    const value = finiteOf(term);
    const milliseconds = instantOf(time) ?? (finiteOf(time) ?? NaN) * 1000;
    if (value === undefined || !Number.isFinite(milliseconds)) {
      this.#errors += weight;
      return;
    }
    const point = { value, milliseconds };
    const count = this.#points.add(point, weight);
    const change = Number(count !== 0) - Number(count !== weight);
    if (change === 0) return;
    const before = this.#points.neighbour(point, -1);
    const after = this.#points.neighbour(point, 1);
    this.#span(before, after, -change);
    this.#span(before, point, change);
    this.#span(point, after, change);
  }

  result(): Term | undefined {
    return this.#errors > 0 || this.#points.size === 0 ? undefined : doubleLiteral(this.#area.result(2000));
  }

  #span(from: Point | undefined, to: Point | undefined, weight: number): void {
    if (from && to) this.#area.add((from.value + to.value) * (to.milliseconds - from.milliseconds), weight);
  }
}
