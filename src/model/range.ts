/** The values that are allowed, with both ends included. An end that is `null` is open. */
export interface Range {
  readonly min: number | null;
  readonly max: number | null;
}

export const A_RANGE = 'the least and the greatest value, as in 2..8, -25..-15 or ..8';

const END = String.raw`\s*([+-]?\d+(?:[.,]\d{1,2}|\.\d+)?)?\s*`;
const RANGE = new RegExp(String.raw`^${END}\.\.${END}$`);

/** Gives `undefined` for any other text than a range, and for one whose ends are the wrong way round. */
export function parseRange(text: string): Range | undefined {
  const [, ...ends] = RANGE.exec(text.replaceAll('−', '-')) ?? [];
  const [min = null, max = null] = ends.map((end) => (end ? Number(end.replace(',', '.')) : null));
  return (min ?? max) === null || (min ?? -Infinity) > (max ?? Infinity) ? undefined : { min, max };
}
