/** What boards print before a line's values: a time, a count of their own time, or the head of a log entry. */
import type { FormatState, Remark, Sample } from '../format.js';
import { readTime, unreadTime } from '../time.js';

/** The rest of the line, and what the prefix says of its samples. */
export interface Prefixed extends Pick<Sample, 'time' | 'part' | 'remark'> {
  readonly rest: string;
}

/** `12:00:01.250 -> ` from a serial monitor, or a logger's date and time, perhaps with the day of the week. */
const STAMP =
  /^\[?(?:(\d{1,4}[-/.]\d\d?[-/.]\d{1,4}),?(?: \(?\p{L}{2,10}\)?)?[T ])?(\d\d?:\d\d?:\d\d?(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?)\]?(?: ->| -)?[\s,;|]+/u;
const BRACKETED_NUMBER = /^\[( *\d{1,20}(?:\.\d{1,9})?(?: ?m?s)?)\][\s:]*/;
/** Radio gateways print a node's number in the same way, and it then stays in the first label. */
const NODE = /^\d{1,3}$/;
const LOG_ENTRY = /^I \(\d+\) ([\w.-]+): /;
/** The parts of ESP-IDF that log their own settings as pairs. */
const SYSTEM_TAG =
  /^(?:boot|cpu_start|heap_init|spi_flash|wifi|phy|gpio|esp[_-]|app_(?:init|start)|main_task|efuse|sleep|net80211|system_api|nvs|(?:pp|pm|uart|coexist)$|(?:quad|octal)_psram|psram|spiram|BTDM_|BLE_INIT|NimBLE)/;

const WENT_BACK: Remark = {
  reason: 'count went back',
  detail:
    "the number in brackets was taken for the board's time, and has gone back; if it names a sender, print it as `node:N`, or else those senders share their series",
};

export function prefixOf(line: string, memory: FormatState): Prefixed | undefined {
  const [stamp, date, clock] = STAMP.exec(line) ?? [];
  if (stamp) {
    const written = date && `${date} ${clock}`;
    const time = readTime(written);
    return {
      rest: line.slice(stamp.length),
      time,
      remark: time === undefined ? unreadTime(written) : undefined,
    };
  }
  const [bracketed, number = ''] = BRACKETED_NUMBER.exec(line) ?? [];
  if (!bracketed || (NODE.test(number) && memory.uptime === undefined)) return undefined;
  const before = memory.uptime ?? 0;
  memory.uptime = parseFloat(number);
  return { rest: line.slice(bracketed.length), remark: memory.uptime < before ? WENT_BACK : undefined };
}

/** An entry that a program has logged through ESP-IDF, such as `I (1234) app: temp=4.5`. Its tag tells sensors apart. */
export function logEntryOf(line: string): Prefixed | undefined {
  const [head, tag = ''] = LOG_ENTRY.exec(line) ?? [];
  return head && !SYSTEM_TAG.test(tag) ? { rest: line.slice(head.length), part: tag } : undefined;
}
