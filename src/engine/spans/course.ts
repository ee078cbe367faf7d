/**
 * What a span remembers, and what follows from that. A value stands until the next one, and a span begins with the value
 * that stood then. Every function here is pure, so a figure can be worked out again after a stop, and need not be stored.
 */
import { DAY } from '../../model/duration.js';
import { instantOfLocal, localOf } from '../../rdf/local-time.js';
import type { SpanDefinition, SpanFunction } from './definition.js';
import {
  amountAfter,
  append,
  firstEnd,
  isArea,
  isCrowded,
  merge,
  mergeAll,
  newestPiece,
  since,
} from './pieces.js';
import type { Page, Piece } from './pieces.js';

export interface Course {
  readonly definition: SpanDefinition;
  readonly pages: readonly Page[];
  /** The time of the last change to the course. */
  readonly time: number;
  /** When the first value came. */
  readonly began: number | undefined;
  /** The last value, and the time since which it stands, unless it no longer does. */
  readonly value: number;
  readonly standing: number | undefined;
  /** For `increase`: what the total had reached at each of its resets, summed. */
  readonly carried: number;
  /** For `today`: the local day, counted from 1970. */
  readonly day: number | undefined;
}

/** A duration's far edge and its figure move in steps of at most this part of its length. */
const STEP = 0.01;
const STEP_OF_A_DAY = 60_000;
/** However short memory is, a duration keeps this many steps. */
const FEWEST_STEPS = 10;
/** Adding many doubles leaves an error of up to about this part of the result. */
const ERROR = 1e-13;

const takesReadings = (name: SpanFunction) => name === 'sum' || name === 'count';
const stepOf = (length: number) => Math.max(1, Math.floor(length * STEP));
const nextMultiple = (time: number, step: number) => (Math.floor(time / step) + 1) * step;
const dayOf = (time: number, zone: string) => Math.floor(localOf(time, zone) / DAY);
export const midnightOf = (day: number, zone: string) => instantOfLocal(day * DAY, zone);

export function newCourse(definition: SpanDefinition, time: number, zone: string): Course {
  const day = definition.extent === 'today' ? dayOf(time, zone) : undefined;
  return { definition, pages: [], time, began: undefined, value: 0, standing: undefined, carried: 0, day };
}

/** Starts `today` afresh, with the value that stands, if `time` is on another day. */
export function onDayOf(course: Course, time: number, zone: string): Course {
  if (course.day === undefined) return course;
  const day = dayOf(time, zone);
  if (day === course.day) return course;
  const standing =
    course.standing === undefined ? undefined : Math.max(course.standing, midnightOf(day, zone));
  return { ...course, pages: [], time, standing, day };
}

function standingPiece({ definition, value, standing, carried }: Course, to: number): Piece | undefined {
  if (standing === undefined) return undefined;
  const weight = to - standing;
  return {
    from: standing,
    to,
    amount: isArea(definition.function) ? value * weight : value + carried,
    weight,
  };
}

function pagesWith({ definition: { function: name, extent }, pages: all }: Course, piece: Piece) {
  const sliding = typeof extent === 'number';
  const pages = sliding ? since(all, piece.to - extent) : all;
  const newest = newestPiece(pages);
  const merges = newest && (!sliding || (isCrowded(pages) && piece.to - newest.from <= stepOf(extent)));
  return merges ? merge(name, pages, piece) : append(pages, piece);
}

/** Gives the course a reading or a value. `undefined` ends the value that stands, and puts none in its place. */
export function withValue(before: Course, value: number | undefined, time: number, zone: string): Course {
  const course = onDayOf(before, time, zone);
  const { function: name } = course.definition;
  const began = course.began ?? time;
  if (takesReadings(name)) {
    if (value === undefined) return course;
    return {
      ...course,
      time,
      began,
      pages: pagesWith(course, { from: time, to: time, amount: value, weight: 0 }),
    };
  }
  if (value === (course.standing === undefined ? undefined : course.value)) return course;

  const ended = standingPiece(course, time);
  // A value that is replaced at the very instant of midnight was yesterday's.
  const yesterdays = ended?.weight === 0 && course.day !== undefined && time === midnightOf(course.day, zone);
  const pages = ended && !yesterdays ? pagesWith(course, ended) : course.pages;
  if (value === undefined) return { ...course, time, pages, standing: undefined };
  const reset = name === 'increase' && value < course.value;
  return {
    ...course,
    time,
    pages,
    began,
    value,
    standing: time,
    carried: course.carried + (reset ? course.value : 0),
  };
}

/** Makes a duration's past several times smaller. It forgets no value, but its far edge moves in longer steps. */
export function coarsened(course: Course, time: number): Course {
  const { function: name, extent } = course.definition;
  if (typeof extent !== 'number') return course;
  const step = extent / Math.max(FEWEST_STEPS, course.pages.length);
  return { ...course, time, pages: mergeAll(name, since(course.pages, time - extent), step) };
}

/** Gives the time at which a duration has had values for its whole length, if that is after `time`. */
export function fillsUntil({ definition: { function: name, extent }, began }: Course, time: number) {
  if (typeof extent !== 'number' || name === 'count' || name === 'time' || began === undefined)
    return undefined;
  return began + extent > time ? began + extent : undefined;
}

/** Takes the error out of a result that is all but `likely`, or all but a short decimal: the mean of 4.1 is never above 4.1. */
function tidied(result: number, likely = NaN): number {
  const isNear = (other: number) => Math.abs(other - result) <= Math.abs(result) * ERROR;
  if (isNear(likely)) return likely;
  const short = Number.isInteger(result) ? result : Number(result.toPrecision(10));
  return isNear(short) ? short : result;
}

/** Gives the result of the span's function at `time`, or `undefined` if it has nothing to go by. */
export function figureAt(course: Course, time: number): number | undefined {
  const { function: name, extent } = course.definition;
  const start = typeof extent === 'number' ? time - extent : -Infinity;
  const all = amountAfter(name, course.pages, standingPiece(course, time), start);
  if (!all) return name === 'count' ? 0 : undefined;
  const { amount, weight } = all;
  if (name === 'change' || name === 'increase') return course.value + course.carried - amount;
  if (name === 'min' || name === 'max') return amount;
  if (name === 'avg') return weight === 0 ? course.value : tidied(amount / weight, course.value);
  return tidied(isArea(name) ? amount / 1000 : amount);
}

/**
 * Gives the first time after `time` at which the figure must be worked out again although no value has come, or
 * `Infinity` once it has come to rest. Steps fall on the same instants for all spans of a length, which share a tick.
 */
export function nextChange(course: Course, time: number, zone: string): number {
  const { definition, pages, standing, day } = course;
  const { function: name, extent } = definition;
  if (typeof extent === 'number') {
    const full = fillsUntil(course, time);
    if (full !== undefined) return full;
    if (!isArea(name)) return firstEnd(pages, time - extent) + extent;
    const rest = (standing ?? newestPiece(pages)?.to ?? -Infinity) + extent;
    return rest > time ? Math.min(rest, nextMultiple(time, stepOf(extent))) : Infinity;
  }
  // An episode is only for messages, and a new day begins when a rule asks for the figure.
  if (day === undefined || standing === undefined || !isArea(name)) return Infinity;
  if (name === 'avg' ? pages.length === 0 : course.value === 0) return Infinity;
  const next = nextMultiple(time, STEP_OF_A_DAY);
  return next < midnightOf(day + 1, zone) ? next : Infinity;
}

/** Moves the course along with a clock that has been set, so that everything in it keeps its age. */
export function shifted(course: Course, by: number): Course {
  const move = (time: number | undefined) => (time === undefined ? undefined : time + by);
  const pages = course.pages.map(({ id, cells }) => ({
    id,
    cells: cells.map((cell, index) => (index % 4 < 2 ? cell + by : cell)),
  }));
  return {
    ...course,
    pages,
    time: course.time + by,
    began: move(course.began),
    standing: move(course.standing),
  };
}
