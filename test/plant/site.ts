/** The configurations of the plant. They use the default settings, as an operator who has read only the README would. */
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { loadSetup } from '../../src/daemon/setup.js';

export const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];
export const GRACE = 5 * MINUTE;
export const LIMIT = 8;

/** Nothing but a `missing` alert can tell that a sensor with no rhythm has died. These are their periods. */
export const SILENCE = { battery: 25 * MINUTE, logger: 50 * MINUTE };

const RUNAWAY = `# @name runaway
  INSERT { ?o <urn:plant:turn> ?next }
  WHERE { ?o sosa:hasSimpleResult ?v FILTER(?v > ${LIMIT})
          OPTIONAL { ?o <urn:plant:turn> ?n } BIND(COALESCE(?n, 0) + 1 AS ?next) }`;

function configuration({ hold, runaway }) {
  const quiet = Object.entries(SILENCE).map(([kind, period]) => [
    `${kind}-quiet`,
    { devices: `${kind}*`, missing: `${period}ms` },
  ]);
  return {
    timezone: 'UTC',
    server: false,
    history: '0s',
    sources: { broker: { mqtt: 'mqtt://localhost', topics: ['{device}'] }, uploads: { http: true } },
    devices: { '*-tagged': { tags: { limit: LIMIT } } },
    alerts: {
      warm: { when: 'temperature > limit', ...(hold > 0 && { for: `${hold}ms` }) },
      ...Object.fromEntries(quiet),
    },
    sinks: { phone: { http: 'http://localhost/' } },
    // A low budget only makes the runaway rule fail sooner.
    ...(runaway && { rules: ['runaway.rq'], limits: { firings: 50 } }),
  };
}

export async function loadSites() {
  const folder = mkdtempSync(join(tmpdir(), 'retegate-plant-'));
  const file = join(folder, 'retegate.yaml');
  const sites = [];
  try {
    writeFileSync(join(folder, 'runaway.rq'), RUNAWAY);
    for (const hold of [0, 10 * MINUTE])
      for (const runaway of [false, true]) {
        writeFileSync(file, stringify(configuration({ hold, runaway })));
        sites.push({ hold, runaway, setup: await loadSetup(file) });
      }
    return sites;
  } finally {
    rmSync(folder, { recursive: true });
  }
}
