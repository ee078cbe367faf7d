/** The rules for `missing`. Each device has a timer that readings postpone. If it fires, the device is `silent`. */
import { formatDuration } from '../../model/duration.js';
import type { AlertWriter } from './alert-writer.js';
import { windowOn } from './spans.js';
import { block, durationText, optional, unless } from './sparql-text.js';

export const silenceTimer = (period: number) => `silence-${formatDuration(period)}`;

const STARTED = optional('GRAPH rg:gateway { rg:gateway rg:startedAt ?started }');

const BEHIND_AN_OUTAGE = [
  'GRAPH rg:gateway { ?device rg:source ?source . ?source rg:up false }',
  '{ SELECT ?source WHERE { GRAPH rg:gateway { ?any rg:source ?source } } GROUP BY ?source HAVING (COUNT(*) > 1) }',
];

export function writeSilence(writer: AlertWriter, period: number): void {
  const timer = writer.timer(silenceTimer(period));
  const arriving = windowOn('ANY STREAM', 0);
  const whole = durationText(period);
  const silent = writer.fact('silent', 'true');
  writer.file.update({
    name: 'heard',
    comment: `Every reading but "online: false" gives its device another ${formatDuration(period)}.`,
    delete: silent,
    insert: timer.set('after', whole),
    using: arriving.using,
    where: [
      // A sub-select, so that the timer is named once for each device, and not at each reading.
      block('', block('SELECT ?device ?timer WHERE', writer.watched, timer.named)),
      block(
        `WINDOW ${arriving.name}`,
        '?reading sosa:madeBySensor ?device ; sosa:observedProperty ?property ; sosa:hasSimpleResult ?result',
      ),
      'FILTER(?property != prop:online || COALESCE(rg:number(?result) != 0, true))',
    ],
  });
  writer.file.update({
    name: 'silent',
    comment: 'Its time has run out, and not while the gateway was stopped.',
    insert: silent,
    where: [timer.fired, STARTED, 'FILTER(COALESCE(?due > ?started, true))'],
  });
  writer.file.update({
    name: 'excuse',
    comment: 'No time counts while a source that carries several devices is down.',
    delete: timer.cancel,
    where: [BEHIND_AN_OUTAGE, timer.running],
  });
  writer.file.update({
    name: 'wait',
    comment: 'A device with no timer gets the whole period: at first, after a stop and after an outage.',
    insert: timer.set('after', '?wait'),
    where: [
      writer.watched,
      unless(silent),
      unless(timer.present),
      unless(BEHIND_AN_OUTAGE),
      timer.named,
      STARTED,
      `BIND(IF(COALESCE(?started > NOW(), false), ?started - NOW() + ${whole}, ${whole}) AS ?wait)`,
    ],
  });
}
