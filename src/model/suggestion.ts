import { closest, distance } from 'fastest-levenshtein';

/** `; did you mean "x"?` for the known name nearest to a mistyped one, or nothing if none is near. */
export function didYouMean(typed: string, known: Iterable<string>): string {
  const names = [...known];
  if (names.length === 0) return '';
  const nearest = closest(typed.toLowerCase(), names);
  const near = distance(typed.toLowerCase(), nearest.toLowerCase()) <= Math.max(2, typed.length / 3);
  return near ? `; did you mean ${JSON.stringify(nearest)}?` : '';
}
