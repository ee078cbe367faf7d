import { existsSync } from 'node:fs';
import { text as readAll } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { getHeapStatistics } from 'node:v8';
import { Option } from 'commander';
import { readText } from '../config/text-file.js';
import { callDaemon, DaemonNotRunning } from '../host/control-socket.js';
import { findConfigFile } from '../config/find.js';
import type { TypedTime } from '../formats/typed-time.js';
import { Problem } from '../model/problem.js';
import type { QueryRequest } from '../query/request.js';
import { RESULT_FORMATS, type ResultFormat } from '../query/results/formats.js';
import { QueryRunner } from '../query/runner.js';
import { siteSettings, type SiteSettings } from '../query/site-settings.js';
import { encodeQuad } from '../rdf/codec.js';
import { deviceQuads } from '../rdf/lift.js';
import { sparqlLimits } from '../sparql/limits.js';
import {
  configOption,
  jsonOption,
  settingsFor,
  rangeOf,
  sinceOption,
  timeArgument,
  untilOption,
  write,
} from './command.js';
import type { Command, ConfigFlag, JsonFlag, RangeFlags } from './command.js';
import { warn } from './text.js';

interface Flags extends ConfigFlag, JsonFlag, RangeFlags {
  readonly at?: TypedTime;
  readonly file?: string;
  readonly data?: string[];
  readonly format?: ResultFormat;
}

export function define(command: Command): void {
  const format = new Option(
    '--format <name>',
    'how to print the result (default: table, or turtle for a graph)',
  );
  command
    .argument('[text]', 'the query')
    .addOption(configOption())
    .option('--file <file>', 'read the query from this file, or with - from standard input')
    .option('--data <file...>', 'query these RDF files in place of the workspace; needs no configuration')
    .addOption(sinceOption('also see the stored readings from this long ago (1h) or this time'))
    .addOption(untilOption('also see the stored readings up to this long ago or this time'))
    .option(
      '--at <when>',
      'see the latest readings and open alerts as they stood this long ago or at this time',
      timeArgument,
    )
    .addOption(format.choices(Object.keys(RESULT_FORMATS)))
    .addOption(jsonOption())
    .action(query);
}

/** `--data` takes all the words after it, so the query may be the last of them. */
function separate(text: string | undefined, { file, data }: Flags): { text?: string; data?: string[] } {
  const last = data?.at(-1) ?? '';
  if (text !== undefined || file !== undefined || !/[{\s]/.test(last) || existsSync(last))
    return { text, data };
  if (data!.length === 1) throw new Problem('--data needs a file');
  return { text: last, data: data!.slice(0, -1) };
}

async function readQuery(text: string | undefined, file: string | undefined) {
  if ((text === undefined) === (file === undefined))
    throw new Problem('give either a query in quotes, or --file');
  if (file === undefined || file === '-') {
    return { text: text ?? (await readAll(process.stdin)), file: 'query', base: pathToFileURL('./').href };
  }
  return { text: readText(file), file, base: pathToFileURL(file).href };
}

/** With no gateway to protect, a query may take as long as its user will wait. */
const standalone = () =>
  ({
    scope: 'local',
    timezone: Intl.DateTimeFormat().resolvedOptions().timeZone,
    reasoning: 'none',
    state: undefined,
    limits: {
      query_time: Infinity,
      query_memory: getHeapStatistics().heap_size_limit,
      rule_nesting: sparqlLimits.rule_nesting.default,
      rows: 10_000_000,
    },
  }) as const;

/** A running gateway may hold readings for `commit` before it writes them. */
async function commitPending(state: string): Promise<void> {
  try {
    await callDaemon(state, 'commit', {});
  } catch (error) {
    if (error instanceof DaemonNotRunning) return;
    warn(`reading the last commit, which may lag: ${(error as Error).message}`);
  }
}

/** The facts and devices that a gateway would start with. */
async function declaredQuads(flags: Flags): Promise<string[]> {
  const { loadFiles } = await import('../config/load.js');
  const { config, program } = await loadFiles(findConfigFile(flags.config), { offline: true });
  const devices = program.devices.flatMap(({ name, tags }) => deviceQuads(config.scope, name, tags));
  return [...program.facts, ...devices].map(encodeQuad);
}

/** Only `--at` cannot do without these keys. Other queries must work even while one of them is wrong. */
async function siteFor(flags: Flags): Promise<SiteSettings | undefined> {
  const { readConfig } = await import('../config/read.js');
  try {
    return siteSettings(readConfig(findConfigFile(flags.config), { offline: true }).config);
  } catch (error) {
    if (flags.at || !(error instanceof Problem)) throw error;
    return undefined;
  }
}

async function query(argument: string | undefined, flags: Flags): Promise<void> {
  if (flags.json && (flags.format ?? 'json') !== 'json')
    throw new Problem(`give either --json or --format ${flags.format}`);
  const { text, data } = separate(argument, flags);
  const written = await readQuery(text, flags.file);
  const hasRange = (flags.since ?? flags.until) !== undefined;
  const readsState = !data || hasRange || flags.at !== undefined;
  const settings = readsState || flags.config !== undefined ? await settingsFor(flags) : standalone();
  if (readsState && settings.state !== undefined) await commitPending(settings.state);
  const { scope: gateway, timezone, reasoning, limits } = settings;
  const history = hasRange ? rangeOf(flags, timezone) : undefined;
  const format = flags.json ? 'json' : flags.format;
  const now = Date.now();
  const request: QueryRequest = {
    ...written,
    // Data files resolve their relative IRIs; rules and updates leave theirs as written.
    base: data && written.base,
    ...{ data, history, gateway, timezone, reasoning, limits },
    state: readsState ? settings.state : undefined,
    formats: format ? [format] : ['turtle', 'table'],
    terminal: process.stdout.isTTY,
    now,
    at: flags.at?.(now, timezone),
    site: readsState ? await siteFor(flags) : undefined,
  };
  const runner = new QueryRunner();
  let answer = await runner.run(request);
  if (answer.neverRun) {
    warn(`nothing is stored yet: no gateway has run on the state folder ${settings.state}`);
    if (!data) answer = await runner.run({ ...request, declared: await declaredQuads(flags) });
  }
  answer.warnings.forEach((warning) => warn(warning));
  await write(answer.text);
}
