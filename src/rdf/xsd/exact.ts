import Big from 'big.js';

/** Arithmetic past this many digits is an overflow, so that squaring in a loop cannot fill the memory. */
const MOST_DIGITS = 1000;
const QUOTIENT_PLACES = 18;

const Quotient = Big();
Quotient.RM = Big.roundDown;

const placesOf = (big: Big) => Math.max(0, big.c.length - big.e - 1);
const digitsOf = (big: Big) => Math.max(0, big.e + 1) + placesOf(big);

/** An `xsd:integer` or `xsd:decimal`. Whole numbers below 2^53, which nearly all are, never touch big.js. */
export class Exact {
  readonly #big: Big | undefined;

  private constructor(
    readonly integer: boolean,
    /** The nearest double. */
    readonly double: number,
    big: Big | undefined,
  ) {
    this.#big = big;
  }

  /** `value` is finite, or text that big.js reads; it is whole if `integer`. */
  static of(value: number | string | Big, integer: boolean): Exact {
    if (typeof value === 'number' && Number.isSafeInteger(value))
      return new Exact(integer, value + 0, undefined);
    const big = new Big(value);
    const double = Number(big.toExponential()) + 0;
    return new Exact(integer, double, Number.isSafeInteger(double) && placesOf(big) === 0 ? undefined : big);
  }

  get big(): Big {
    return this.#big ?? new Big(this.double);
  }

  get small(): boolean {
    return this.#big === undefined;
  }

  get zero(): boolean {
    return this.small && this.double === 0;
  }

  compare(other: Exact): number {
    if (this.double !== other.double) return this.double < other.double ? -1 : 1;
    return this.small && other.small ? 0 : this.big.cmp(other.big);
  }

  plus(other: Exact): Exact | undefined {
    return this.#combine(other, this.double + other.double, 'plus');
  }

  minus(other: Exact): Exact | undefined {
    return this.#combine(other, this.double - other.double, 'minus');
  }

  times(other: Exact): Exact | undefined {
    return this.#combine(other, this.double * other.double, 'times');
  }

  /** The quotient is always a decimal, cut after 18 places or as many as the dividend has. */
  dividedBy(other: Exact): Exact | undefined {
    if (other.zero || this.#tooLong() || other.#tooLong()) return undefined;
    Quotient.DP = Math.max(QUOTIENT_PLACES, placesOf(this.big));
    return Exact.of(new Quotient(this.big).div(other.big), false);
  }

  negated(): Exact {
    return new Exact(this.integer, 0 - this.double, this.#big?.neg());
  }

  abs(): Exact {
    return new Exact(this.integer, Math.abs(this.double), this.#big?.abs());
  }

  /** Rounds to `places`. The way `half` goes to the nearest, and up from the middle. */
  rounded(way: 'floor' | 'ceiling' | 'half' | 'truncate', places = 0): Exact {
    if (this.small && places >= 0) return this;
    const negative = this.big.s < 0;
    if (way === 'half' && negative) {
      return Exact.of(this.big.plus(`5e${-places - 1}`), this.integer).rounded('floor', places);
    }
    const away = way === (negative ? 'floor' : 'ceiling');
    const mode = way === 'half' ? Big.roundHalfUp : away ? Big.roundUp : Big.roundDown;
    return Exact.of(this.big.round(places, mode), this.integer);
  }

  toString(): string {
    return this.#big ? this.#big.toFixed() : String(this.double);
  }

  #combine(other: Exact, quick: number, operation: 'plus' | 'minus' | 'times'): Exact | undefined {
    const integer = this.integer && other.integer;
    if (this.small && other.small && Number.isSafeInteger(quick))
      return new Exact(integer, quick + 0, undefined);
    if (this.#tooLong() || other.#tooLong()) return undefined;
    const result = Exact.of(this.big[operation](other.big), integer);
    return result.#tooLong() ? undefined : result;
  }

  #tooLong(): boolean {
    return this.#big !== undefined && digitsOf(this.#big) > MOST_DIGITS;
  }
}
