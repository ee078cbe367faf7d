import { globMatcher } from '../model/glob.js';
import { Problem } from '../model/problem.js';
import type { Reading, Value } from '../model/reading.js';
import { terminalText } from '../model/terminal-text.js';
import { StoreReader } from '../store/reader.js';
import { configOption, jsonOption, settingsFor, sinceOption, untilOption, write } from './command.js';
import type { Command, ConfigFlag, JsonFlag } from './command.js';
import { repeatable } from './tail.js';

interface Flags extends ConfigFlag, JsonFlag {
  readonly device?: string[];
  readonly property?: string[];
  readonly since?: number;
  readonly until?: number;
}

const HEADER = 'time,device,property,value,unit\n';
const WRITE_SIZE = 64_000;
const REMEMBERED = 20_000;

export function define(command: Command): void {
  command
    .addOption(configOption())
    .option('--device <glob>', 'only these devices; may be repeated', repeatable)
    .option('--property <glob>', 'only these properties; may be repeated', repeatable)
    .addOption(sinceOption())
    .addOption(untilOption())
    .addOption(jsonOption())
    .action(exportReadings);
}

async function exportReadings(flags: Flags): Promise<void> {
  const { since, until } = flags;
  if (since !== undefined && until !== undefined && since > until)
    throw new Problem('--since is later than --until, so no reading lies between them');
  const { state } = await settingsFor(flags);
  const device = flags.device && remembering(globMatcher(flags.device));
  const property = flags.property && remembering(globMatcher(flags.property.map(normalisePattern)));
  const lineOf = flags.json ? jsonLine : csvLine;
  const reader = StoreReader.open(state);
  if (!reader) process.stderr.write(`no readings yet: no gateway has run on the state folder ${state}\n`);
  try {
    let text = flags.json ? '' : HEADER;
    for (const reading of reader?.history({ since, until, device, property }) ?? []) {
      text += `${lineOf(reading)}\n`;
      if (text.length < WRITE_SIZE) continue;
      await write(text);
      text = '';
    }
    await write(text);
  } finally {
    reader?.close();
  }
}

/** As `normaliseName`, but it keeps the wildcards. */
function normalisePattern(pattern: string): string {
  return pattern
    .normalize('NFC')
    .toLowerCase()
    .replace(/[^\p{L}\p{M}\p{N}*?]+/gu, '_')
    .replace(/^_|_$/g, '');
}

/** For names and minutes, which recur row after row. */
function remembering<Key, Result>(compute: (key: Key) => Result): (key: Key) => Result {
  const known = new Map<Key, Result>();
  return (key) => {
    let result = known.get(key);
    if (result === undefined) {
      if (known.size >= REMEMBERED) known.clear();
      known.set(key, (result = compute(key)));
    }
    return result;
  };
}

const nameCell = remembering(cell);
const isoMinute = remembering((minute: number) => new Date(minute).toISOString().slice(0, -'00.000Z'.length));

/** As `toISOString`, which would take half of an export's time. */
function isoTime(time: number): string {
  const minute = Math.floor(time / 60_000) * 60_000;
  const digits = String(Math.floor(time - minute)).padStart(5, '0');
  return `${isoMinute(minute)}${digits.slice(0, 2)}.${digits.slice(2)}Z`;
}

function jsonLine({ time, device, property, value, unit }: Reading): string {
  return terminalText(JSON.stringify({ time: isoTime(time), device, property, value, unit }));
}

function csvLine({ time, device, property, value, unit = '' }: Reading): string {
  return `${isoTime(time)},${nameCell(device)},${nameCell(property)},${cell(value)},${nameCell(unit)}`;
}

/**
 * A spreadsheet runs a cell that begins like a formula, even in quotes, unless an apostrophe comes first. `replay`
 * takes one off again. Semicolons and tabs are quoted since some spreadsheets split at them.
 */
function cell(value: Value): string {
  if (typeof value !== 'string') return String(value);
  const shown = process.stdout.isTTY ? terminalText(value) : value;
  const text = /^(?:\s*[=+\-@＝＋－＠]|['\t\r\n])/.test(shown) ? `'${shown}` : shown;
  return /[",;\t\r\n]|^\s|\s$/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
