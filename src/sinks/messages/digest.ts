/** Several events as one text: what is open first, and then the rest. */
import type { DerivedEvent } from '../../model/derived-event.js';
import { cutTo, type DetailedEvent, type Urgency } from './message.js';
import { localTime, matterOf, subjectOf, URGENCIES, urgencyOf } from './wording.js';

const LONGEST_LINE = 400;
/** A title's list of alerts leaves out their devices if it would be longer than this. */
const LONGEST_LIST = 150;
/** How many of one alert's devices a title names. */
const DEVICES_NAMED = 3;
/** When the lines do not fit, this share of the room is kept for the names of those that are left out. */
const NAMES_SHARE = 0.3;

/** The events about one subject. */
export interface Tally {
  /** The last one that is not a `cleared`, if there is any. */
  readonly latest: DetailedEvent;
  /** The time of the first. */
  readonly since: string;
  /** How often it was raised, or happened. */
  readonly times: number;
  /** The `cleared` event that came after `latest`. */
  readonly cleared?: DerivedEvent | undefined;
  readonly acknowledged?: boolean;
}

/** The events that are not about anything open. */
export interface Rest {
  readonly count: number;
  readonly tallies: readonly Tally[];
  /** All of them in order, if they are few. */
  readonly events: readonly DetailedEvent[] | undefined;
}

export interface DigestStyle {
  readonly bytes: number;
  readonly zone: string;
  readonly sentence: (event: DetailedEvent) => string;
}

interface Line {
  readonly text: string;
  readonly subject: string;
}

/** What is over or in hand does not sound like a live alarm, however bad it was. */
function urgencyOfTally({ latest, cleared, acknowledged }: Tally): Urgency {
  if (acknowledged) return 'quiet';
  return cleared && urgencyOf(latest) === 'critical' ? 'warning' : urgencyOf(latest);
}

const rankOf = (tally: Tally) => 2 * URGENCIES.indexOf(urgencyOfTally(tally)) + (tally.cleared ? 0 : 1);

/** Equally urgent alerts take turns, the rarest first, so that many devices of one alert do not bury another. */
export function mostUrgentFirst(tallies: readonly Tally[]): Tally[] {
  const counts = new Map<string, number>();
  const placed = tallies.map((tally) => {
    const rank = rankOf(tally);
    const alert = `${rank} ${matterOf(tally.latest).what}`;
    const turn = counts.get(alert) ?? 0;
    counts.set(alert, turn + 1);
    return { tally, rank, alert, turn };
  });
  return placed
    .sort((a, b) => b.rank - a.rank || a.turn - b.turn || counts.get(a.alert)! - counts.get(b.alert)!)
    .map(({ tally }) => tally);
}

/** Names each alert once, as in `smoke (kitchen), warm (fridge1, fridge2)`. */
function alertsText(tallies: readonly Tally[]): string {
  const alerts = new Map<string, Set<string>>();
  for (const { what, where } of tallies.map(({ latest }) => matterOf(latest))) {
    if (!alerts.has(what)) alerts.set(what, new Set());
    if (where !== undefined) alerts.get(what)!.add(where);
  }
  const inFull = Array.from(alerts, ([what, places]) => {
    const more = places.size > DEVICES_NAMED ? ` and ${places.size - DEVICES_NAMED} more` : '';
    return places.size === 0 ? what : `${what} (${[...places].slice(0, DEVICES_NAMED).join(', ')}${more})`;
  }).join(', ');
  return Buffer.byteLength(inFull) <= LONGEST_LIST ? inFull : [...alerts.keys()].join(', ');
}

/** `open` must be in order of urgency. `lead` is the most urgent event. */
export function digestOf(open: readonly Tally[], rest: Rest, { bytes, zone, sentence }: DigestStyle) {
  const lineOf = ({ latest, since, times, cleared }: Tally): Line => {
    const notes = [
      times > 1 && `${times} times since ${localTime(since, zone)}`,
      times <= 1 && since !== latest.time && `since ${localTime(since, zone)}`,
      cleared && `cleared ${localTime(cleared.time, zone)}`,
    ].filter(Boolean);
    const said = `${localTime(latest.time, zone)}: ${cutTo(LONGEST_LINE, sentence(latest))}`;
    return {
      text: `- ${said}${notes.length > 0 ? ` [${notes.join('; ')}]` : ''}`,
      subject: subjectOf(latest),
    };
  };
  const tallies = mostUrgentFirst(rest.tallies);
  const openText = section('Open now:', open.map(lineOf), rest.count > 0 ? bytes * 0.7 : bytes);
  const room = bytes - Buffer.byteLength(openText) - 2;
  const heading = open.length > 0 ? 'Also:' : `${rest.count} events:`;
  const oneByOne = rest.events?.map((latest) => lineOf({ latest, since: latest.time, times: 1 }));
  const restLines = oneByOne && fits(heading, oneByOne, room) ? oneByOne : tallies.map(lineOf);

  const lead = open[0] ?? tallies[0]!;
  const named = alertsText(open.length > 0 ? open : tallies);
  const [mostUrgent] = mostUrgentFirst([lead, ...tallies.slice(0, 1)]);
  return {
    lead: lead.latest,
    title: `${open.length > 0 ? `${open.length} open` : `Summary of ${rest.count} events`}: ${named}`,
    text: [openText, section(heading, restLines, room)].filter(Boolean).join('\n\n'),
    urgency: urgencyOfTally(mostUrgent!),
  };
}

const sizeOf = ({ text }: Line) => Buffer.byteLength(text) + 1;

const fits = (heading: string, lines: readonly Line[], bytes: number) =>
  lines.reduce((size, line) => size + sizeOf(line), heading.length) <= bytes;

function section(heading: string, lines: readonly Line[], bytes: number): string {
  if (lines.length === 0) return '';
  let room = bytes * (1 - NAMES_SHARE) - heading.length;
  const shown = fits(heading, lines, bytes)
    ? lines.length
    : lines.findIndex((line) => (room -= sizeOf(line)) < 0);
  const left = lines.slice(shown).map(({ subject }) => subject);
  const more = left.length > 0 ? [`and ${left.length} more: ${left.join(', ')}`] : [];
  return cutTo(
    Math.floor(bytes),
    [heading, ...lines.slice(0, shown).map(({ text }) => text), ...more].join('\n'),
  );
}
