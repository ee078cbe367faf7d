// A start on a state folder that holds `triples` triples, beside N3.js parsing the same triples.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Parser } from 'n3';
import { systemClock } from '../../dist/model/clock.js';
import { defaultLimits } from '../../dist/model/limit.js';
import { toNQuads } from '../../dist/rdf/nquads.js';
import { storeLimits } from '../../dist/store/limits.js';
import { Store } from '../../dist/store/store.js';
import { programOf, readingEvent, sensorsWithLimits, startEngine } from '../engines.js';
import { cpuOf, runSide, scratchFolder, serve } from '../side.js';
import { readingLines, THRESHOLD_RULE } from '../workloads.js';

const program = programOf({ rules: THRESHOLD_RULE, keep: 'forever', devices: sensorsWithLimits });

const openStore = (folder) =>
  new Store({
    folder: join(folder, 'state'),
    gateway: 'local',
    clock: systemClock,
    history: 0,
    limits: defaultLimits(storeLimits),
  });

/** In a process of its own, so that the timed one begins as cold as a gateway does. */
async function prepared(triples) {
  const folder = scratchFolder();
  await runSide(`restart fill folder=${folder} triples=${triples}`);
  return folder;
}

await serve({
  fill({ folder, triples }) {
    const store = openStore(folder);
    const engine = startEngine(program);
    const lines = readingLines(Math.ceil(triples / 6));
    lines.map(readingEvent).forEach((event, index) => {
      engine.ingest(event, event.time);
      if (index % 1000 !== 0 && index < lines.length - 1) return;
      engine.takeEvents();
      store.commit({ time: event.time, state: engine.takeChanges(), events: [], readings: [] }, () =>
        engine.snapshot(),
      );
    });
    store.close();
    writeFileSync(join(folder, 'triples.nt'), toNQuads([...engine.quads()]));
    return {};
  },

  /** Timed: opening the database, reading the triples and rebuilding the threshold rule's memories. */
  async engine({ triples = 1_000_000 }) {
    const folder = await prepared(triples);
    let engine;
    const cpu = await cpuOf(
      () => (engine = startEngine(program, { stored: openStore(folder).read, seed: 'second' })),
    );
    const events = [...engine.quads()].length;
    return { events, cpu, answers: [`0 ${events} triples`] };
  },

  /** Timed: reading the file and parsing it as N-Triples into an array. */
  async n3({ triples = 1_000_000 }) {
    const file = join(await prepared(triples), 'triples.nt');
    let events;
    const cpu = await cpuOf(
      () => (events = new Parser({ format: 'N-Triples' }).parse(readFileSync(file, 'utf8')).length),
    );
    return { events, cpu, answers: [`0 ${events} triples`] };
  },
});
