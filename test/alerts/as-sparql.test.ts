import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { findCases } from '../../src/replay/cases.js';
import { fileInput } from '../../src/replay/input.js';
import { replay } from '../../src/replay/player.js';
import { loadSetup } from '../../src/daemon/setup.js';

const folders = ['alerts', 'promises'].flatMap((name) =>
  findCases(fileURLToPath(new URL(`../cases/${name}`, import.meta.url))),
);

async function run(folder) {
  const setup = await loadSetup(join(folder, 'retegate.yaml'), { offline: true });
  const events = [];
  for await (const some of replay(setup, fileInput(join(folder, 'input.ndjson'), setup.config)))
    events.push(...some);
  return { alerts: setup.alerts, events };
}

/** Only an alert gives `blind` notices, and those take up ids. */
const ofRules = (events) =>
  events.filter(({ reason }) => reason !== 'blind').map((event) => ({ ...event, id: undefined }));

test.each(folders.map((folder) => [basename(folder), folder]))(
  'the rules printed for %s give the same events from rule files',
  async (_, folder) => {
    const { alerts, events } = await run(folder);
    const copy = mkdtempSync(join(tmpdir(), 'retegate-'));
    onTestFinished(() => rmSync(copy, { recursive: true }));
    cpSync(folder, copy, { recursive: true });
    const config = parse(readFileSync(join(folder, 'retegate.yaml'), 'utf8'));
    const files = alerts.map(({ text }, index) => {
      writeFileSync(join(copy, `${index}.rq`), text);
      return `${index}.rq`;
    });
    const rules = [...(config.rules ?? []), ...files];
    writeFileSync(join(copy, 'retegate.yaml'), stringify({ ...config, alerts: undefined, rules }));

    expect(events).not.toEqual([]);
    const copied = await run(copy);
    expect(copied.alerts).toEqual([]);
    expect(ofRules(copied.events)).toEqual(ofRules(events));
  },
);
