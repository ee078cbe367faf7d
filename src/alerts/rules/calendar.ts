/** An alert knows the local time from facts about `this:`. One rule renews them whenever any may have changed. */
import { DAY } from '../../model/duration.js';
import { everyInput } from '../definition.js';
import type { During } from '../formula/formula.js';
import { slug } from '../vocabulary.js';
import type { AlertWriter } from './alert-writer.js';
import { block, inFired, inState, inTimers, optional, stringText, unless } from './sparql-text.js';

export const periodPart = ({ text }: During) => `during-${slug(text)}`;

const clockText = (time: number) => new Date(time).toISOString().slice(11, 19).replace(/:00$/, '');

/** One timer serves all that happens at a time of day, so that it happens in one tick. */
export const dailyTimer = (writer: AlertWriter, time: number) =>
  writer.part(`daily-${clockText(time).replaceAll(':', '')}`);

export function writeCalendar(writer: AlertWriter): void {
  const facts = new Map<string, string>();
  const times = new Set<number>(writer.alert.at && [writer.alert.at.time]);
  for (const input of everyInput(writer.alert)) {
    if (input.kind === 'during') {
      facts.set(periodPart(input), `rg:during(NOW(), ${stringText(input.text)})`);
      times.add(input.period.start).add(input.period.end % DAY);
    } else if (input.kind === 'summary' && input.span === 'today') {
      facts.set('today', 'rg:localDate(NOW())');
      times.add(0);
    }
  }
  if (times.size === 0) return;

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
      block('UNION', 'GRAPH rg:gateway { rg:gateway rg:steppedAt ?due }'),
      // The zone may have changed at a start. If a timer is overdue, that timer renews the facts instead.
      block(
        'UNION',
        'GRAPH rg:gateway { rg:gateway rg:startedAt ?started }',
        unless(inTimers('?timer rg:about this: ; rg:due ?due'), 'FILTER(?due <= ?started)'),
      ),
      each('old').map((fact) => optional(fact)),
      Array.from(facts.values(), (expression, index) => `BIND(${expression} AS ?new${index + 1})`),
    ],
  });
}
