/** `npx tsx test/store/formats/make.ts NAME` leaves this version's state in a new folder here, for later ones to open. */
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { readUpdate } from '../../../src/config/update-request.js';
import { MIGRATIONS } from '../../../src/store/schema.js';
import { makeArchive } from './archive.js';
import { startSite } from './site.js';

const CONFIG = {
  timezone: 'UTC',
  state: '.',
  sources: {
    site: { mqtt: 'mqtt://localhost', topics: ['{device}'], properties: { temperature: { unit: 'Cel' } } },
  },
  devices: { fridge1: { tags: { limit: 8 } }, fridge2: { tags: { limit: 8 } } },
  rules: ['rules.rq'],
  alerts: {
    warm: {
      when: 'temperature > limit',
      for: '15m',
      remind: '2h',
      message: { cleared: '{device} reached {max(temperature, episode)} in {duration}' },
    },
  },
  sinks: { up: { http: 'http://localhost/', readings: true } },
};

const RULES = `# @name tally
SELECT (COUNT(*) AS ?readings) (SUM(?value) AS ?sum)
FROM NAMED WINDOW <w> ON stream:site [RANGE 2h STEP 2h]
WHERE { WINDOW <w> { ?o sosa:hasSimpleResult ?value } } ;
# @name note
SELECT ?text WHERE { ?device rdfs:comment ?text } ;
# @name timer
SELECT ?timer WHERE { GRAPH rg:fired { ?timer a <urn:site:Chore> } }
`;

const UPDATE = `INSERT DATA {
  dev:fridge1 rdfs:comment "Tür klemmt"@de .
  GRAPH rg:timers { <urn:site:defrost> a <urn:site:Chore> ; rg:after "PT90M"^^xsd:duration }
}`;

const folder = join(import.meta.dirname, process.argv[2] ?? String(MIGRATIONS.length));
// This fails if the folder is there: the state of a release is never made again.
mkdirSync(folder);
writeFileSync(join(folder, 'retegate.yaml'), stringify(CONFIG));
writeFileSync(join(folder, 'rules.rq'), RULES);

const site = await startSite(folder, '12:00', 'old', () => Promise.reject(new Error('down')));
const { gateway } = site;
site.report('fridge1', 9.5, { identity: 'packet 1' });
gateway.update(await readUpdate(UPDATE, gateway.setup.config, { file: 'update', folder }), UPDATE);
gateway.delivery.mute({ rule: 'warm', device: 'fridge2' });
// After an hour the journal is folded into the tables, so the state is partly in each.
site.waitUntil('13:05');
site.report('fridge2', 10);
site.waitUntil('13:10');
site.report('fridge1', 9);
await site.stop();
rmSync(join(folder, 'lock'));
makeArchive(join(folder, 'archive'));
console.log(`made ${folder}`);
