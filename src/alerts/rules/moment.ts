/** `at`: the verdict is looked at in one moment of the day, and nothing stays open. */
import { WEEKDAYS } from '../../rdf/period.js';
import type { Definition } from '../definition.js';
import { dailyTimer } from './calendar.js';
import type { Draft } from './draft.js';
import { block, inFired, inTick, quoted } from './sparql-text.js';
import { verdictIs } from './verdict.js';

export function writeMoment(draft: Draft, at: NonNullable<Definition['at']>): void {
  const days = WEEKDAYS.filter((_, day) => at.days.has(day)).map(quoted);
  draft.file.update({
    name: 'at',
    comment: `A match at ${draft.alert.options.at}, if the condition holds then.`,
    insert: inTick('?device this:match true'),
    where: [
      verdictIs(draft, 'holds'),
      block(
        'FILTER EXISTS',
        inFired(`${dailyTimer(draft, at.time)} rg:due ?due`),
        days.length < WEEKDAYS.length && `FILTER(rg:localDay(?due) IN (${days.join(', ')}))`,
      ),
    ],
  });
}
