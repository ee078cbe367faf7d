import { destination, pino, stdTimeFunctions, type DestinationStream } from 'pino';
import type { Log } from '../model/log.js';
import { terminalText } from '../model/terminal-text.js';
import { journalPriority, LOGS_TO_JOURNAL } from './system-journal.js';

export const LOG_LEVELS = ['info', 'warn', 'error', 'silent'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

const BURST = 200;
const LINES_A_SECOND = 2;

/**
 * Logs JSON lines to stderr, or plain lines if stderr is a terminal or the journal. The rate is limited, so that no
 * input can fill the journal. The next line that gets through says how many were left out.
 */
export function createLog(options: { level?: LogLevel; stream?: DestinationStream } = {}) {
  let allowance = BURST;
  let refilled = performance.now();
  let omitted = 0;
  return pino(
    {
      level: options.level ?? 'info',
      base: undefined,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
      mixin: () => (omitted > 0 ? { omitted } : {}),
      hooks: {
        logMethod(args, write) {
          const now = performance.now();
          allowance = Math.min(BURST, allowance + ((now - refilled) / 1000) * LINES_A_SECOND);
          refilled = now;
          if (allowance < 1) return void omitted++;
          allowance--;
          write.apply(this, args);
          omitted = 0;
        },
      },
    },
    options.stream ?? standardError(),
  );
}

function standardError(): DestinationStream {
  // A log that cannot be written, on a full disk say, must neither stop the gateway nor pile up in memory.
  const stream = destination({ fd: 2, sync: true, maxLength: 2 ** 20 }).on('error', () => {});
  if (!LOGS_TO_JOURNAL && !process.stderr.isTTY) return stream;
  return {
    write(json) {
      const { time, level, msg = '', err, ...fields } = JSON.parse(json) as LogLine;
      const lead = LOGS_TO_JOURNAL ? journalPriority(level) : `${time}  ${level.padEnd(5)}  `;
      for (const line of [msg + unmentionedFields(fields, msg), ...(err?.stack?.split('\n') ?? [])])
        stream.write(`${lead}${terminalText(line)}\n`);
    },
  };
}

interface LogLine {
  readonly time: string;
  readonly level: keyof Log;
  readonly msg?: string;
  readonly err?: Error;
}

/** The simple fields that the text does not mention, such as which sink it speaks of. */
function unmentionedFields(fields: object, text: string): string {
  const pairs = Object.entries(fields)
    .filter(([, value]) => typeof value === 'number' || (typeof value === 'string' && !text.includes(value)))
    .map(([key, value]) => `${key}=${value}`);
  return pairs.length > 0 ? ` (${pairs.join(', ')})` : '';
}
