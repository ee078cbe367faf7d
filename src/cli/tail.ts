import { existsSync, statSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import type { DerivedEvent } from '../model/derived-event.js';
import { globMatcher } from '../model/glob.js';
import { eventLogPath } from '../store/events/event-log.js';
import { StoreReader } from '../store/reader.js';
import { configOption, countArgument, jsonOption, rangeOf, repeatable, sinceOption } from './command.js';
import {
  interrupted,
  print,
  settingsFor,
  type Command,
  type ConfigFlag,
  type JsonFlag,
  type RangeFlags,
} from './command.js';
import { eventLine } from './event-line.js';
import { jsonText } from './text.js';

interface Flags extends ConfigFlag, JsonFlag, RangeFlags {
  readonly follow?: boolean;
  readonly lines?: number;
  readonly rule?: string[];
}

const DEFAULT_LINES = 10;
const PAGE = 1000;
const LOOK_INTERVAL = 100;

export function define(command: Command): void {
  command
    .addOption(configOption())
    .option('-f, --follow', 'go on to print events as they are derived')
    .option(
      '-n, --lines <count>',
      `how many of the newest to print (${DEFAULT_LINES}; with --since, all)`,
      countArgument,
    )
    .option('--rule <glob>', 'only the events of these rules; may be repeated', repeatable)
    .addOption(sinceOption())
    .addOption(jsonOption())
    .action(tail);
}

async function tail(flags: Flags): Promise<void> {
  const { state, gateway, timezone } = await settingsFor(flags);
  const { since = -Infinity } = rangeOf(flags, timezone);
  const { lines = flags.since === undefined ? DEFAULT_LINES : undefined } = flags;
  const ofRule = globMatcher(flags.rule ?? ['*']);
  const wanted = (event: DerivedEvent) => ofRule(event.rule ?? '') && Date.parse(event.time) >= since;
  const show = async (events: readonly DerivedEvent[]) => {
    for (const event of events)
      if (wanted(event)) await print(flags.json ? jsonText(event) : eventLine(event, gateway));
  };
  let last: string | undefined;
  const catchUp = async (reader: StoreReader) => {
    for (let page; (page = reader.eventsAfter(last, PAGE)).length > 0; last = page.at(-1)!.id)
      await show(page);
  };

  let stopped = !flags.follow;
  if (flags.follow) void interrupted().then(() => (stopped = true));
  let seen = logVersion(state);
  const found = await withReader(state, async (reader) => {
    if (lines === undefined) return catchUp(reader);
    const [newest, events] = reader.atOnce(
      () => [reader.lastEvents(1)[0], reader.lastEvents(lines, wanted)] as const,
    );
    last = newest?.id;
    await show(events);
  });
  if (!found) process.stderr.write(`no events yet: no gateway has run on the state folder ${state}\n`);

  // The database is opened for each look, since it may have been made, restored or set aside meanwhile.
  while (!stopped) {
    await setTimeout(LOOK_INTERVAL);
    if (seen !== (seen = logVersion(state))) await withReader(state, catchUp);
  }
}

/** A text that changes after each commit that holds an event. */
function logVersion(state: string): string {
  // If this user may not enter the folder, `StoreReader` reports that.
  const path = eventLogPath(state);
  const log = existsSync(path) ? statSync(path, { throwIfNoEntry: false }) : undefined;
  return `${log?.size} ${log?.mtimeMs}`;
}

async function withReader(state: string, use: (reader: StoreReader) => Promise<void>): Promise<boolean> {
  const reader = StoreReader.open(state);
  if (reader) await use(reader).finally(() => reader.close());
  return reader !== undefined;
}
