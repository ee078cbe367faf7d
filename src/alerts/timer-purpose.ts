import { unescape } from 'node:querystring';
import { parseDuration, readableDuration } from '../model/duration.js';
import { ALERTS } from './vocabulary.js';

export interface TimerPurpose {
  readonly rule: string;
  readonly device: string | undefined;
  /** As in "hold of 15 min". */
  readonly purpose: string;
}

const PURPOSES: readonly (readonly [part: RegExp, words: string])[] = [
  [/^hold-(.*)/, 'hold of $1'],
  [/^(min_on|min_off)-(.*)/, '$1 of $2'],
  [/^remind-(.*)/, 'reminder every $1'],
  [/^silence-(.*)/, 'missing after $1'],
  [/^sun-.*/, 'a period that follows the sun'],
  [/^daily-(\d\d)(\d\d).*/, 'daily at $1:$2'],
];

function asRead(word: string): string {
  const duration = parseDuration(word);
  return duration === undefined ? word : readableDuration(duration);
}

/** What a timer is for, if it is an alert's. */
export function purposeOf(timer: string): TimerPurpose | undefined {
  if (!timer.startsWith(ALERTS)) return undefined;
  const [rule = '', part = '', device] = timer.slice(ALERTS.length).split('/');
  const known = PURPOSES.find(([pattern]) => pattern.test(part));
  return {
    rule: unescape(rule),
    device: device ? unescape(device) : undefined,
    purpose: known ? part.replace(...known).replace(/\S+$/, asRead) : part,
  };
}
