/** The rule for `at`, which checks the verdict at one time of day. Such an alert never stays open. */
import { WEEKDAYS } from '../../rdf/period.js';
import type { Definition } from '../definition.js';
import { dailyTimer } from './calendar.js';
import type { AlertWriter } from './alert-writer.js';
import { block, inFired, inTick, stringText } from './sparql-text.js';
import { verdictIs } from './verdict.js';

export function writeMoment(writer: AlertWriter, at: NonNullable<Definition['at']>): void {
  const days = WEEKDAYS.filter((_, day) => at.days.has(day)).map(stringText);
  writer.file.update({
    name: 'at',
    comment: `A match at ${writer.alert.options.at}, if the condition holds then.`,
    insert: inTick('?device this:match true'),
    where: [
      verdictIs(writer, 'holds'),
      block(
        'FILTER EXISTS',
        inFired(`${dailyTimer(writer, at.time)} rg:due ?due`),
        days.length < WEEKDAYS.length && `FILTER(rg:localDay(?due) IN (${days.join(', ')}))`,
      ),
    ],
  });
}
