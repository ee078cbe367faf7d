/** The zones that tables name: in a cell, in the header of the time, or in the details above. */
import { isTimeZone } from '../time-zone.js';

/** Hours east of UTC. CST, IST and AST are not here: each is the name of several zones. */
const OFFSETS = new Map(
  Object.entries({
    ...{ WET: 0, WEST: 1, BST: 1, CET: 1, CEST: 2, MEZ: 1, MESZ: 2, EET: 2, EEST: 3, MSK: 3, SAST: 2 },
    ...{ EST: -5, EDT: -4, CDT: -5, MST: -7, MDT: -6, PST: -8, PDT: -7, AKST: -9, AKDT: -8, HST: -10 },
    ...{ SGT: 8, HKT: 8, JST: 9, KST: 9, AWST: 8, AEST: 10, AEDT: 11, NZST: 12, NZDT: 13 },
  }),
);

/** The abbreviations, as a part for other patterns. */
export const ABBREVIATION = [...OFFSETS.keys()].join('|');

/** The offsets, in hours, of the zones that share a name. */
const SHARED = new Map(Object.entries({ CST: [-6, 8], IST: [5.5, 1, 2], AST: [-4, 3] }));
export const SHARED_ABBREVIATION = [...SHARED.keys()].join('|');

/** If a cell ends in the name of several zones, this gives their offsets. */
export const sharedZoneIn = (cell: string) => SHARED.get(cell.slice(-3).toUpperCase());

/** Turns an abbreviation such as `CET` into its offset, `+1`. Any other zone stays as it is. */
export function asOffset(zone: string | undefined): string | undefined {
  const hours = OFFSETS.get(zone?.toUpperCase() ?? '');
  return hours === undefined ? zone : `${hours < 0 ? '' : '+'}${hours}`;
}

const PLACE = /\b(?:Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific|US)(?:\/[\w-]+){1,2}/;
const OFFSET = /\b(?:UTC|GMT)(?: ?[+-]\d\d?(?::?\d\d)?)?(?![\w+-])/i;
// A pair such as `EST/EDT` is not matched: its offset changes with the season, so the configuration's zone applies.
const ABBREVIATED = new RegExp(String.raw`(?<![\w/])(?:${ABBREVIATION})(?![\w/])`);

/** Finds a zone in a text, and returns it as an offset or as a name such as `Europe/London`. */
export function zoneIn(text: string): string | undefined {
  const place = PLACE.exec(text)?.[0];
  if (place !== undefined && isTimeZone(place)) return place;
  const words = text.replace(/_/g, ' ');
  return OFFSET.exec(words)?.[0] ?? asOffset(ABBREVIATED.exec(words)?.[0]);
}

/** As `zoneIn`, for a cell that holds nothing but a zone. There, an offset needs no `UTC` before it. */
export const zoneOfCell = (cell = '') => (/^(?:Z|[+-]\d\d:?\d\d)$/.test(cell) ? cell : zoneIn(cell));
