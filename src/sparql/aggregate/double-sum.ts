/**
 * A sum of doubles that loses nothing, so that taking a value away again leaves no trace of it and the order
 * of changes does not matter. It keeps Shewchuk's expansion: doubles of rising size whose bits do not overlap.
 */

/** Values this large are summed apart and scaled down, so that no step of the sum overflows. */
const HUGE = 2 ** 900;
const SCALE = 2 ** 200;
const HALF_BITS = 2 ** 26;

function grow(parts: number[], value: number): void {
  let carry = value;
  let kept = 0;
  for (let index = 0; index < parts.length; index++) {
    const part = parts[index]!;
    const sum = carry + part;
    const fromPart = sum - carry;
    const lost = carry - (sum - fromPart) + (part - fromPart);
    if (lost !== 0) parts[kept++] = lost;
    carry = sum;
  }
  if (carry !== 0) parts[kept++] = carry;
  while (parts.length > kept) parts.pop();
}

/** Adds `value * weight` exactly, by splitting both factors into halves whose products are exact. */
function growBy(parts: number[], value: number, weight: number): void {
  if (weight === 1 || weight === -1) return grow(parts, value * weight);
  const spread = value * (2 * HALF_BITS + 1);
  const high = spread - (spread - value);
  const few = weight % HALF_BITS;
  for (const factor of few === weight ? [few] : [few, weight - few]) {
    grow(parts, high * factor);
    grow(parts, (value - high) * factor);
  }
}

/** The double nearest to the true sum. */
function rounded(parts: readonly number[]): number {
  let sum = 0;
  for (let index = parts.length - 1; index >= 0; index--) {
    const next = sum + parts[index]!;
    const lost = parts[index]! - (next - sum);
    sum = next;
    if (lost === 0) continue;
    // An apparent tie in rounding is broken by the smaller parts, if they have the same sign as what was lost.
    const pastTie = Math.sign(parts[index - 1] ?? 0) === Math.sign(lost) && sum + 2 * lost - sum === 2 * lost;
    return pastTie ? sum + 2 * lost : sum;
  }
  return sum;
}

function quotient(parts: readonly number[], divisor: number): number {
  const estimate = rounded(parts) / divisor;
  if (divisor === 1) return estimate;
  const remainder = [...parts];
  growBy(remainder, estimate, -divisor);
  return estimate + rounded(remainder) / divisor;
}

export class DoubleSum {
  readonly #parts: number[] = [];
  readonly #hugeParts: number[] = [];
  #above = 0;
  #below = 0;
  #invalid = 0;

  add(value: number, weight: number): void {
    if (Math.abs(value) < HUGE) growBy(this.#parts, value, weight);
    else if (value === Infinity) this.#above += weight;
    else if (value === -Infinity) this.#below += weight;
    else if (Number.isNaN(value)) this.#invalid += weight;
    else growBy(this.#hugeParts, value / SCALE, weight);
  }

  /** Divides the sum by an integer and rounds only once, so that the mean of equal values is that value. */
  result(divisor = 1): number {
    if (this.#invalid || (this.#above && this.#below)) return NaN;
    if (this.#above || this.#below) return this.#above ? Infinity : -Infinity;
    if (this.#hugeParts.length === 0) return quotient(this.#parts, divisor);
    const scaled = [...this.#hugeParts];
    for (const part of this.#parts) grow(scaled, part / SCALE);
    return quotient(scaled, divisor) * SCALE;
  }
}
