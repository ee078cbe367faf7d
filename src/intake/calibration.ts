import type { PropertyOptions } from '../formats/options.js';
import type { Value } from '../model/reading.js';

/** Applies `scale`, `offset` and `valid`, in that order; `undefined` if the value is not valid. */
export function calibrate(value: Value, { scale, offset, valid }: PropertyOptions): Value | undefined {
  if (typeof value !== 'number') return valid && typeof value === 'string' ? undefined : value;
  const untouched = scale === undefined && offset === undefined;
  // A double is exact to fifteen digits. Rounded to those, 182 × 0.1 is 18.2, and passes a limit of 18.2.
  const result = untouched ? value : Number((value * (scale ?? 1) + (offset ?? 0)).toPrecision(15));
  return Number.isFinite(result) && (!valid || (result >= valid[0] && result <= valid[1]))
    ? result
    : undefined;
}
