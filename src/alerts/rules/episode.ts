/** The life of an alert that stays open: an episode begins, is held, raised, cleared, and ends. */
import { formatDuration } from '../../model/duration.js';
import type { Draft } from './draft.js';
import { oldTallies, summariesOf, writeEpisodeSpans } from './spans.js';
import { block, durationText, inTick, optional, quoted, unless } from './sparql-text.js';
import { conditionText, dueToClose, dueToOpen, keepsVerdict, verdictIs } from './verdict.js';

export const holdTimer = (hold: number) => `hold-${formatDuration(hold)}`;
export const remindTimer = (interval: number) => `remind-${formatDuration(interval)}`;

const RECORD = 'GRAPH rg:alerts { ?open ?key ?value }';

function writeRaise(draft: Draft): void {
  const { name, severity, perDevice, options } = draft.alert;
  const hold = options.for === undefined ? undefined : draft.timer(holdTimer(options.for));
  const waiting = dueToOpen(draft);
  // Without a verdict this rule begins the episode, unless one is left from before an edit.
  const begins = !keepsVerdict(draft.alert);
  draft.file.update({
    name: 'raise',
    comment: hold
      ? 'The hold has run out: the alert opens.'
      : `The alert opens as soon as ${conditionText(draft.alert)}.`,
    insert: [
      begins && draft.fact('since', '?since'),
      draft.fact('open', '?open'),
      block(
        'GRAPH rg:alerts',
        `?open a rg:Alert ; rg:rule ${quoted(name)} ; rg:severity "${severity}" ; rg:raisedAt ?now${perDevice ? ' ;' : ''}`,
        perDevice && '  rg:about ?device ; rg:name ?name',
      ),
      inTick('?device this:raised true'),
    ],
    where: [
      hold?.fired,
      waiting,
      'BIND(IRI(CONCAT(STR(this:open), "/", ENCODE_FOR_URI(?name))) AS ?open)',
      begins && optional(draft.fact('since', '?began')),
      'BIND(NOW() AS ?now)',
      begins && 'BIND(COALESCE(?began, ?now) AS ?since)',
    ],
  });
  if (!hold || options.for === undefined) return;
  const none = durationText(0);
  draft.file.update({
    name: 'hold',
    comment: `Waits until the episode is ${formatDuration(options.for)} old.`,
    insert: hold.set('after', '?wait'),
    where: [
      draft.fact('since', '?since'),
      waiting,
      unless(hold.present),
      hold.named,
      `BIND(${durationText(options.for)} - (NOW() - ?since) AS ?left)`,
      `BIND(IF(?left > ${none}, ?left, ${none}) AS ?wait)`,
    ],
  });
}

function writeClear(draft: Draft): void {
  const { remind: interval } = draft.alert.options;
  const remind = interval === undefined ? undefined : draft.timer(remindTimer(interval));
  const open = draft.fact('open', '?open');
  draft.file.update({
    name: 'clear',
    comment: `The alert closes when ${draft.alert.options.clear ?? 'its condition is false'}.`,
    delete: [open, RECORD, remind?.cancel],
    insert: inTick('?device this:cleared true'),
    where: [dueToClose(draft), optional(RECORD), remind && optional(remind.running)],
  });
  if (!remind || interval === undefined) return;
  draft.file.update({
    name: 'remind',
    comment: `An open alert has a timer that fires every ${formatDuration(interval)}.`,
    insert: remind.set('every', durationText(interval)),
    where: [open, draft.watched, unless(remind.present), remind.named],
  });
}

function writeEnd(draft: Draft): void {
  const { for: hold } = draft.alert.options;
  const timer = hold === undefined ? undefined : draft.timer(holdTimer(hold));
  const tallies = summariesOf(draft)
    .filter(({ span }) => span === 'episode')
    .map((summary, index) => oldTallies(draft, summary, `old${index + 1}`));
  draft.file.update({
    name: 'end',
    comment: 'The episode ends when its hold is broken, or once its "cleared" has been reported.',
    delete: [draft.fact('since', '?since'), timer?.cancel, tallies],
    where: [
      draft.fact('since', '?since'),
      keepsVerdict(draft.alert) && unless(verdictIs(draft, 'holds')),
      unless(draft.fact('open', '?open')),
      unless(inTick('?device this:cleared true')),
      timer && optional(timer.running),
      tallies.map((facts) => optional(facts)),
    ],
  });
}

function writeBegin(draft: Draft): void {
  draft.file.update({
    name: 'begin',
    comment: 'An episode begins when the condition comes to hold.',
    insert: draft.fact('since', '?now'),
    where: [verdictIs(draft, 'holds'), unless(draft.fact('since', '?since')), 'BIND(NOW() AS ?now)'],
  });
}

export function writeEpisode(draft: Draft): void {
  if (keepsVerdict(draft.alert)) writeBegin(draft);
  writeRaise(draft);
  writeClear(draft);
  writeEnd(draft);
  writeEpisodeSpans(draft);
}
