import { loadSetup } from '../daemon/setup.js';
import { findCases, runCase } from '../replay/cases.js';
import type { Comparison, Miss } from '../replay/expectation.js';
import type { DerivedEvent } from '../model/derived-event.js';
import { Problem } from '../model/problem.js';
import { terminalText } from '../model/terminal-text.js';
import { jsonOption, print, type Command, type ConfigFlag, type JsonFlag } from './command.js';
import { jsonText, terminalLines } from './text.js';

const MOST_SHOWN = 20;

export function define(command: Command): void {
  command
    .argument('<folders...>', 'case folders, or folders that hold them')
    .option('-c, --config <file>', "run every case with this configuration, in place of each one's own")
    .addOption(jsonOption())
    .action(test);
}

async function test(folders: string[], flags: ConfigFlag & JsonFlag): Promise<void> {
  const cases = [...new Set(folders.flatMap(findCases))];
  if (cases.length === 0)
    throw new Problem(
      `there is no case under ${folders.join(', ')}; a case is a folder with expected.ndjson`,
    );
  const load = (own: string) => loadSetup(flags.config ?? own, { offline: true });
  let [failed, invalid] = [0, false];
  for (const folder of cases) {
    const notes: string[] = [];
    const result = await runCase(folder, load, (note) => notes.push(note)).catch((error: unknown) => {
      if (error instanceof Problem) return { error: error.message };
      throw error;
    });
    const details = 'error' in result ? terminalLines(result.error) : differences(result);
    const passed = details.length === 0;
    if (!passed) {
      failed++;
      details.push(...notes.map((note) => `note        ${terminalText(note)}`));
    }
    invalid ||= 'error' in result;
    const heading = `${passed ? 'ok  ' : 'FAIL'}  ${terminalText(folder)}`;
    await print(
      flags.json ? jsonText({ case: folder, passed, ...result }) : [heading, ...details].join('\n      '),
    );
  }
  if (!flags.json) await print(`${cases.length - failed} passed, ${failed} failed`);
  if (failed > 0) process.exitCode = invalid ? 2 : 1;
}

/** An event without the fields that no case can expect, so that it can be pasted into `expected.ndjson`. */
const shown = (event: DerivedEvent) => jsonText({ ...event, id: undefined, gateway: undefined });

function missLines({ expected, actual, differences }: Miss): string[] {
  if (!actual) return [`missing     ${jsonText(expected)}`];
  return [
    `expected    ${jsonText(expected)}`,
    `actual      ${shown(actual)}`,
    ...differences.map(
      ({ field, expected, actual }) =>
        `            ${terminalText(field)} is ${actual === undefined ? 'absent' : jsonText(actual)}, not ${expected === null ? 'absent' : jsonText(expected)}`,
    ),
  ];
}

function differences({ missing, unexpected }: Comparison): string[] {
  const more = Math.max(0, missing.length - MOST_SHOWN) + Math.max(0, unexpected.length - MOST_SHOWN);
  return [
    ...missing.slice(0, MOST_SHOWN).flatMap(missLines),
    ...unexpected.slice(0, MOST_SHOWN).map((event) => `unexpected  ${shown(event)}`),
    ...(more > 0 ? [`and ${more} more; --json lists them all`] : []),
  ];
}
