import type Big from 'big.js';
import type { Term } from '../../rdf/term.js';
import { datumOf, termOf, type Datum } from '../../rdf/xsd/datum.js';
import { dayTime, Duration } from '../../rdf/xsd/duration.js';
import { Exact } from '../../rdf/xsd/exact.js';
import { Float } from '../../rdf/xsd/numbers.js';
import { DoubleSum } from './double-sum.js';

/** SUM or AVG. It counts its values by type, since the result's type narrows again when a wider value leaves. */
export class SumOrAverage {
  readonly #mean: boolean;
  readonly #floating = new DoubleSum();
  #small = 0;
  #big: Big | undefined;
  readonly #counts = { all: 0, decimals: 0, floats: 0, doubles: 0, durations: 0, errors: 0 };

  constructor(mean: boolean) {
    this.#mean = mean;
  }

  add(value: Term | undefined, _second: Term | undefined, weight: number): void {
    const datum = value && datumOf(value);
    const counts = this.#counts;
    counts.all += weight;
    if (typeof datum === 'number') {
      counts.doubles += weight;
      this.#floating.add(datum, weight);
    } else if (datum instanceof Exact) {
      if (!datum.integer) counts.decimals += weight;
      this.#addExact(datum, weight);
    } else if (datum instanceof Float) {
      counts.floats += weight;
      this.#floating.add(datum.double, weight);
    } else if (datum instanceof Duration && datum.months === 0) {
      counts.durations += weight;
      this.#floating.add(datum.milliseconds, weight);
    } else counts.errors += weight;
  }

  result(): Term | undefined {
    const total = this.#total();
    return total === undefined ? undefined : termOf(total);
  }

  #addExact(value: Exact, weight: number): void {
    const change = value.double * weight;
    if (value.small && Number.isSafeInteger(change) && Number.isSafeInteger(this.#small + change)) {
      this.#small += change;
    } else this.#big = value.big.times(weight).plus(this.#big ?? 0);
  }

  #total(): Datum | undefined {
    const { all, decimals, floats, doubles, durations, errors } = this.#counts;
    if (errors > 0) return undefined;
    const divisor = this.#mean && all > 0 ? all : 1;
    if (durations > 0) return durations === all ? dayTime(this.#floating.result(divisor)) : undefined;
    if (doubles > 0 && doubles === all) return this.#floating.result(divisor);
    const exact = Exact.of(this.#big?.plus(this.#small) ?? this.#small, decimals === 0);
    if (floats + doubles === 0) return this.#mean && all > 0 ? exact.dividedBy(Exact.of(all, true)) : exact;
    this.#floating.add(exact.double, 1);
    const mixed = this.#floating.result(divisor);
    this.#floating.add(exact.double, -1);
    return doubles > 0 ? mixed : new Float(mixed);
  }
}
