import type { Row } from '../../rdf/term.js';
import { datumOf, type Datum } from '../../rdf/xsd/datum.js';

/** Computes a value from a row. `undefined` stands for an error or an unbound variable. */
export type Evaluate = (row: Row) => Datum | undefined;

/** A compiled argument. Most are variables and constants, which are read here without the cost of a call. */
export class Operand {
  private constructor(
    private readonly slot: number,
    private readonly evaluate: Evaluate | undefined,
    private readonly fixed: Datum | undefined,
    private readonly fixedValue: Datum | undefined,
  ) {}

  static variable(slot: number): Operand {
    return new Operand(slot, undefined, undefined, undefined);
  }

  static call(evaluate: Evaluate): Operand {
    return new Operand(-1, evaluate, undefined, undefined);
  }

  static constant(datum: Datum | undefined): Operand {
    return new Operand(-1, undefined, datum, datum === undefined ? datum : datumOf(datum));
  }

  /** Gives the argument as it is, so that a literal keeps its spelling. */
  get(row: Row): Datum | undefined {
    return this.slot >= 0 ? row[this.slot] : this.evaluate ? this.evaluate(row) : this.fixed;
  }

  /** Gives the argument's value, with a literal parsed by `datumOf`. */
  value(row: Row): Datum | undefined {
    if (this.fixedValue !== undefined) return this.fixedValue;
    const datum = this.get(row);
    return typeof datum === 'object' ? datumOf(datum) : datum;
  }
}
