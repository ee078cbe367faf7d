/** The parser and the engine give advice to the user of a gateway. A program needs advice in terms of its own calls. */
import { Problem, type Position } from '../model/problem.js';

const ADVICE = [
  [' Alerts go on for the devices that they watch.', ''],
  ['suspended until a reload', 'suspended until the next addRule or removeRule'],
  ['put this in a rule file', 'pass this to addRule'],
  ['list the file under facts:, or use "retegate update"', 'parse the data yourself, and pass it as `facts`'],
] as const;

export function libraryProblem(reason: string, at?: Position): Problem {
  return new Problem(
    ADVICE.reduce((text, [gateway, library]) => text.replace(gateway, library), reason),
    at,
  );
}
