/**
 * Translates a formula into a SPARQL expression. An unknown value becomes a SPARQL error, whose logic is already
 * three-valued. The work is in the types: a reading may be a number, a boolean or text, and SPARQL mixes none of them.
 */
import { RG } from '../../rdf/namespaces.js';
import { FALSE, type Term } from '../../rdf/term.js';
import { termOf } from '../../rdf/xsd/datum.js';
import { doubleLiteral, valueLiteral } from '../../rdf/xsd/literals.js';
import { parseDecimal, parseDouble, parseInteger } from '../../rdf/xsd/numbers.js';
import { call, type Expression } from '../../sparql/algebra.js';
import { MATH } from '../../sparql/expression/number-functions.js';
import { FormulaError, type Application, type Formula, type FormulaInput } from './formula.js';
import { COMPARISONS } from './parse.js';

/** Makes anything but a finite number or a boolean an error, so that 1 / 0 and sqrt(-1) are unknown. */
const finite = (expression: Expression) => call(`${RG}number`, expression);

const CONNECTIVES: Record<string, string> = { and: '&&', or: '||', not: '!' };
const MAY_LEAVE_THE_NUMBERS: Record<string, string> = {
  '/': '/',
  sqrt: `${MATH}sqrt`,
  exp: `${MATH}exp`,
  ln: `${MATH}log`,
  pow: `${MATH}pow`,
};
const BOOLEAN_WORDS = new Map(Object.entries({ true: 1, on: 1, false: 0, off: 0 }));

function numeral(value: number): Term {
  const exact = parseInteger(String(value)) ?? parseDecimal(String(value));
  return exact ? termOf(exact) : doubleLiteral(value);
}

/** A reading such as "ON" or "5" is stored as a boolean or a number, so the same text in a formula must equal that. */
const numberInText = (text: string) => BOOLEAN_WORDS.get(text.toLowerCase()) ?? parseDouble(text);

function typeOf(formula: Formula): 'number' | 'boolean' | 'text' | 'any' {
  switch (formula.kind) {
    case 'name':
      return 'any';
    case 'summary':
      return 'number';
    case 'during':
      return 'boolean';
    case 'constant':
      return typeof formula.value === 'string' ? 'text' : (typeof formula.value as 'number' | 'boolean');
    case 'apply':
      if (formula.name === 'default') return 'any';
      return formula.name in CONNECTIVES || COMPARISONS.includes(formula.name) ? 'boolean' : 'number';
  }
}

const quotedText = (formula: Formula) =>
  formula.kind === 'constant' && typeof formula.value === 'string' ? formula.value : undefined;

export class Translator {
  readonly #resolve: (input: FormulaInput) => Expression;

  constructor(resolve: (input: FormulaInput) => Expression) {
    this.#resolve = resolve;
  }

  value(formula: Formula): Expression {
    if (formula.kind === 'apply') return this.#application(formula);
    if (formula.kind !== 'constant') return this.#resolve(formula);
    const { value } = formula;
    return typeof value === 'number' ? numeral(value) : valueLiteral(value);
  }

  condition(formula: Formula): Expression {
    if (typeOf(formula) === 'text') {
      throw new FormulaError(
        'text alone is no condition; take its quotes away, or compare it with ==',
        formula.offset,
      );
    }
    if (typeOf(formula) === 'any') return call(`${RG}truth`, this.value(formula));
    return typeOf(formula) === 'boolean'
      ? this.value(formula)
      : call('!=', this.#number(formula), numeral(0));
  }

  #number(formula: Formula): Expression {
    const text = quotedText(formula);
    if (text !== undefined) {
      const number = numberInText(text);
      if (number !== undefined && Number.isFinite(number)) return numeral(number);
      throw new FormulaError(`expected a number here, not the text ${JSON.stringify(text)}`, formula.offset);
    }
    if (formula.kind === 'constant') return numeral(Number(formula.value));
    return typeOf(formula) === 'number' ? this.value(formula) : finite(this.value(formula));
  }

  /** Reads a value as a number if it can, or else as text. Text neither equals a number nor is ordered against one. */
  #numberOrText(formula: Formula): Expression {
    if (typeOf(formula) !== 'any') return this.#number(formula);
    return call('coalesce', this.#number(formula), this.value(formula));
  }

  /** Gives the value of a `default` as a reading of that text would have it, so that "OFF" is false. */
  #fallback(formula: Formula): Expression {
    const word = BOOLEAN_WORDS.get(quotedText(formula)?.toLowerCase() ?? '');
    return word === undefined ? this.value(formula) : valueLiteral(word === 1);
  }

  #application({ name, args }: Application): Expression {
    if (name === 'default') return call('coalesce', this.value(args[0]!), this.#fallback(args[1]!));
    const connective = CONNECTIVES[name];
    if (connective) return call(connective, ...args.map((arg) => this.condition(arg)));
    if (COMPARISONS.includes(name)) return this.#comparison(name, args[0]!, args[1]!);
    const numbers = args.map((arg) => this.#number(arg));
    const partial = MAY_LEAVE_THE_NUMBERS[name];
    if (name === '/' && args.every((arg) => typeOf(arg) !== 'any')) numbers[0] = finite(numbers[0]!);
    return partial
      ? finite(call(partial, ...numbers))
      : call(name === 'round' ? `${RG}round` : name, ...numbers);
  }

  #comparison(name: string, left: Formula, right: Formula): Expression {
    const types = [typeOf(left), typeOf(right)];
    const textual = types.every((type) => type === 'text' || type === 'any');
    const text = textual ? (quotedText(left) ?? quotedText(right)) : undefined;
    const number = text === undefined ? undefined : numberInText(text);
    const equality = name === '==' || name === '!=';
    const operator = name === '==' ? '=' : name;
    const compare = (as: (side: Formula) => Expression, by = operator) => call(by, as(left), as(right));
    const asText = (side: Formula) =>
      typeOf(side) === 'text' ? this.value(side) : call('str', this.value(side));

    if (text === undefined) {
      return compare((side) => (equality || textual ? this.#numberOrText(side) : this.#number(side)));
    }
    if (!Number.isFinite(number) || !types.includes('any')) return compare(asText);
    if (!equality) return compare((side) => this.#number(side));
    const asNumbers = compare((side) => this.#number(side), '=');
    const same = call('||', compare(asText, '='), call('coalesce', asNumbers, FALSE));
    return name === '==' ? same : call('!', same);
  }
}
