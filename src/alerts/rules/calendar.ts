/** An alert knows the local time from facts about `this:`. One rule renews them whenever any may have changed. */
import { DAY } from '../../model/duration.js';
import { followsSun } from '../../rdf/period.js';
import { everyInput } from '../definition.js';
import type { During } from '../formula/formula.js';
import { slug } from '../vocabulary.js';
import type { AlertWriter } from './alert-writer.js';
import {
  block,
  durationText,
  inFired,
  inState,
  inTimers,
  optional,
  stringText,
  unless,
} from './sparql-text.js';

export const periodPart = ({ text }: During) => `during-${slug(text)}`;

const clockText = (time: number) => new Date(time).toISOString().slice(11, 19).replace(/:00$/, '');

/** One timer serves all that happens at a time of day, so that it happens in one tick. */
export const dailyTimer = (writer: AlertWriter, time: number) =>
  writer.part(`daily-${clockText(time).replaceAll(':', '')}`);

/** The zone may have changed at a start. If a timer is overdue, that timer renews the facts instead. */
const AT_A_STEP_OR_START = [
  block('UNION', 'GRAPH rg:gateway { rg:gateway rg:steppedAt ?due }'),
  block(
    'UNION',
    'GRAPH rg:gateway { rg:gateway rg:startedAt ?started }',
    unless(inTimers('?timer rg:about this: ; rg:due ?due'), 'FILTER(?due <= ?started)'),
  ),
];

/** Gives the arguments of `rg:during` and `rg:nextEdge` that follow the time. */
function periodArguments({ alert }: AlertWriter, { text, period }: During): string {
  return [stringText(text), ...(followsSun(period) ? alert.location! : [])].join(', ');
}

/** The sun's times differ from day to day, so such a period has a timer that is set for one edge at a time. */
function writeSunTimer(writer: AlertWriter, during: During): void {
  const part = `sun-${slug(during.text)}`;
  const timer = writer.part(part);
  writer.file.update({
    name: part,
    comment: `The next start or end of ${during.text}. After a long stop, only its last day is caught up on.`,
    noLoop: true,
    insert: inTimers(`${timer} rg:at ?next ; rg:part ${timer} ; rg:about this:`),
    where: [
      block(
        '',
        inFired(`${timer} rg:due ?due`),
        optional('GRAPH rg:gateway { rg:gateway rg:startedAt ?started }'),
      ),
      AT_A_STEP_OR_START,
      `BIND(?started - ${durationText(DAY)} AS ?earliest)`,
      'BIND(IF(COALESCE(?earliest > NOW(), false), ?earliest, NOW()) AS ?from)',
      `BIND(rg:nextEdge(?from, ${periodArguments(writer, during)}) AS ?next)`,
    ],
  });
}

export function writeCalendar(writer: AlertWriter): void {
  const facts = new Map<string, string>();
  const times = new Set<number>(writer.alert.at && [writer.alert.at.time]);
  for (const input of everyInput(writer.alert)) {
    if (input.kind === 'during') {
      if (facts.has(periodPart(input))) continue;
      facts.set(periodPart(input), `rg:during(NOW(), ${periodArguments(writer, input)})`);
      if (followsSun(input.period)) writeSunTimer(writer, input);
      else times.add(input.period.start.time).add(input.period.end.time);
    } else if (input.kind === 'summary' && input.span === 'today') {
      facts.set('today', 'rg:localDate(NOW())');
      times.add(0);
    }
  }
  if (times.size > 0)
    writer.file.update({
      name: 'daily',
      comment: 'The times of day that matter to it.',
      insert: Array.from(times, (time) => {
        const timer = dailyTimer(writer, time);
        return inTimers(`${timer} rg:daily "${clockText(time)}" ; rg:part ${timer} ; rg:about this:`);
      }),
    });
  if (facts.size === 0) return;

  const each = (variable: string) =>
    Array.from(facts.keys(), (part, index) => inState(`this: ${writer.part(part)} ?${variable}${index + 1}`));
  writer.file.update({
    name: 'calendar',
    comment: 'Looks at the local time at each of them, at each start, and when the clock is set.',
    noLoop: true,
    delete: each('old'),
    insert: each('new'),
    where: [
      block('', inTimers('?timer rg:about this: ; rg:due ?due')),
      block('UNION', inFired('?timer rg:about this:')),
      AT_A_STEP_OR_START,
      each('old').map((fact) => optional(fact)),
      Array.from(facts.values(), (expression, index) => `BIND(${expression} AS ?new${index + 1})`),
    ],
  });
}
