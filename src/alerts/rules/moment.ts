/** `at` and `each`: the verdict is looked at in one moment, and nothing stays open. */
import { WEEKDAYS } from '../../rdf/period.js';
import { dailyTimer } from './calendar.js';
import type { Draft } from './draft.js';
import { windowOn } from './spans.js';
import { block, inFired, inTick, quoted } from './sparql-text.js';
import { verdictIs } from './verdict.js';

export function writeMoment(draft: Draft): void {
  const { at, each, options } = draft.alert;
  if (each !== undefined) {
    const arriving = windowOn(draft.property(each), 0);
    draft.file.update({
      name: 'each',
      comment: `A match for each reading of ${each} that arrives while the condition holds.`,
      insert: inTick('?device this:match ?reading'),
      using: arriving.using,
      where: [
        block(`WINDOW ${arriving.name}`, '?reading sosa:madeBySensor ?device'),
        verdictIs(draft, 'holds'),
      ],
    });
  } else if (at) {
    const days = WEEKDAYS.filter((_, day) => at.days.has(day)).map(quoted);
    draft.file.update({
      name: 'at',
      comment: `A match at ${options.at}, if the condition holds then.`,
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
}
