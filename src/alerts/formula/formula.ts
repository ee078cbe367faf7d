/** The expressions of alerts and computed properties, as they are parsed. `offset` counts from the text's start. */
import type { Value } from '../../model/reading.js';
import type { WeeklyPeriod } from '../../rdf/period.js';

/** A fault in a formula or a message, for the caller to place in its file. */
export class FormulaError extends Error {
  constructor(
    reason: string,
    readonly offset: number,
  ) {
    super(reason);
  }
}

/** A tag or a property. */
export interface Name {
  readonly kind: 'name';
  /** The name as written, which is also its key in an event's `values`. */
  readonly key: string;
  /** What stands before the dot: a device, or a tag that names one. */
  readonly owner: string | undefined;
  /** The name without its owner, normalised. */
  readonly name: string;
  readonly offset: number;
}

export const SUMMARY_FUNCTIONS = [
  'avg',
  'min',
  'max',
  'sum',
  'count',
  'change',
  'increase',
  'integral',
  'time',
] as const;
export type SummaryFunction = (typeof SUMMARY_FUNCTIONS)[number];

/** A function over a span: a stretch of time, or the alert's devices. */
export interface Summary {
  readonly kind: 'summary';
  readonly function: SummaryFunction;
  /** A property. `count` and `time` also take a condition, and a function over `group` any formula. */
  readonly of: Formula;
  /** A number is a duration in milliseconds. */
  readonly span: number | 'today' | 'episode' | 'group';
  readonly text: string;
  readonly offset: number;
}

export interface During {
  readonly kind: 'during';
  readonly text: string;
  readonly period: WeeklyPeriod;
  readonly offset: number;
}

export interface Constant {
  readonly kind: 'constant';
  readonly value: Value;
  readonly offset: number;
}

export interface Application {
  readonly kind: 'apply';
  /** An operator as it is written, `negate`, or a function's name. */
  readonly name: string;
  readonly args: readonly Formula[];
  readonly offset: number;
}

/** A part of a formula that gets its value from outside the formula. */
export type FormulaInput = Name | Summary | During;
export type Formula = FormulaInput | Constant | Application;

/** Gives a formula's inputs in the order written, without looking inside summaries. */
export function inputsOf(formula: Formula): FormulaInput[] {
  if (formula.kind === 'apply') return formula.args.flatMap(inputsOf);
  return formula.kind === 'constant' ? [] : [formula];
}

/** Gives a formula's names in the order written, including those inside summaries. */
export function namesOf(formula: Formula): Name[] {
  return inputsOf(formula).flatMap((input) =>
    input.kind === 'summary' ? namesOf(input.of) : input.kind === 'name' ? [input] : [],
  );
}

export const isOverGroup = (input: FormulaInput) => input.kind === 'summary' && input.span === 'group';

/** Gives the inputs that a formula cannot do without, which are all but those that have a `default`. */
export function neededInputs(formula: Formula): FormulaInput[] {
  if (formula.kind !== 'apply') return inputsOf(formula);
  return formula.args.slice(formula.name === 'default' ? 1 : 0).flatMap(neededInputs);
}
