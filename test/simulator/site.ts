/**
 * The configurations under test. Between them they have a rule for each kind of state that must outlast a crash; each
 * has only a few, since most of a run's time goes into building the network at each start.
 */
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { loadSetup } from '../../src/daemon/setup.js';

export const COMMIT = 5000;
export const SILENCE = 50_000;
export const TALLY_RANGE = 60_000;
export const EXPIRE = 20_000;
export const FRIDGES = ['fridge1', 'fridge2'];
/** The last is never heard. */
export const DOORS = ['door1', 'door2', 'door3'];

const WORKLOADS = [
  {
    rules: `
      # @name first-count
      INSERT DATA { :button :presses 0 } ;
      # @name count
      # @no-loop
      DELETE { :button :presses ?n } INSERT { :button :presses ?more . :button :last ?o }
      WHERE { :button :presses ?n . ?o sosa:observedProperty prop:action
              FILTER NOT EXISTS { :button :last ?o } BIND(?n + 1 AS ?more) } ;
      # @name forget
      DELETE { :button :last ?o } WHERE { :button :last ?o FILTER NOT EXISTS { ?o a sosa:Observation } } ;
      # @name presses
      SELECT ?n WHERE { :button :presses ?n } ;
      # @name notes
      # @emit changes
      SELECT ?n WHERE { :desk :note ?n }`,
  },
  {
    rules: `
      # @name watch
      INSERT { GRAPH rg:timers { ?sensor rg:after "PT25S"^^xsd:duration } }
      WHERE { ?o sosa:observedProperty prop:light ; sosa:madeBySensor ?sensor } ;
      # @name silent
      SELECT ?sensor WHERE { GRAPH rg:fired { ?sensor rg:due ?when } ?sensor a sosa:Sensor } ;
      # @name set-beat
      INSERT DATA { GRAPH rg:timers { :beat rg:every "PT70S"^^xsd:duration } } ;
      # @name beat
      SELECT ?timer WHERE { GRAPH rg:fired { ?timer rg:every ?period } } ;
      # @name ajar
      # @emit changes
      SELECT ?door ?v WHERE { ?o sosa:observedProperty prop:angle ; sosa:madeBySensor ?door ; sosa:hasSimpleResult ?v FILTER(?v > 60) }`,
  },
  {
    rules: `
      # @name tally
      SELECT (COUNT(?v) AS ?n) (SUM(?v) AS ?sum)
      FROM NAMED WINDOW <w> ON stream:site [RANGE ${TALLY_RANGE}ms STEP 30s]
      WHERE { WINDOW <w> { ?o sosa:observedProperty prop:temperature ; sosa:hasSimpleResult ?v } } ;
      # @name swung
      SELECT ?from ?to
      FROM NAMED WINDOW <w> ON stream:doors [RANGE 30s]
      WHERE { WINDOW <w> { { ?a sosa:hasSimpleResult ?from } SEQ { ?b sosa:hasSimpleResult ?to } FILTER(?to - ?from > 40) } }`,
  },
  {
    rules: `
      # @name peaks
      REGISTER RSTREAM stream:peaks AS CONSTRUCT { :board :peak ?peak }
      FROM NAMED WINDOW <w> ON stream:board [ELEMENTS 3 STEP 2]
      WHERE { SELECT (MAX(?v) AS ?peak) WHERE { WINDOW <w> { ?o sosa:hasSimpleResult ?v } } } ;
      # @name bursts
      SELECT (COUNT(*) AS ?n)
      FROM NAMED WINDOW <w> ON stream:peaks [SESSION 40s]
      WHERE { WINDOW <w> { :board :peak ?peak } }`,
  },
  { alerts: { warm: { when: 'temperature > 6', for: '20s', clear: 'temperature < 4', remind: '45s' } } },
  { alerts: { over: { when: 'temperature > limit' } } },
  { alerts: { quiet: { devices: 'door*', missing: `${SILENCE}ms` } } },
  { alerts: { bright: { when: 'avg(light, 40s) > 55' }, pressed: { each: 'action' } } },
];

/** A rule that some edits have. It reads a tag, which others change. */
const EXTRA = `
  # @name cold
  # @emit changes
  SELECT ?fridge ?v WHERE {
    ?o sosa:madeBySensor ?fridge ; sosa:hasSimpleResult ?v . ?fridge tag:limit ?limit FILTER(?v < ?limit) }`;

const DIGITS = '{ 0 1 2 3 4 5 6 7 8 9 }';
const reading = (property, test) =>
  `?o sosa:observedProperty prop:${property} ; sosa:hasSimpleResult ?v FILTER(${test})`;

/** Rules that run away, each set off by what the good rules wait for too. They write only facts that no other reads. */
const RUNAWAYS = [
  `# @name bad-loop
   INSERT { ?o :turn ?next } WHERE { ${reading('temperature', '?v > 5')} OPTIONAL { ?o :turn ?n } BIND(COALESCE(?n, 0) + 1 AS ?next) } ;
   # @name bad-text
   INSERT { ?o :text ?longer }
   WHERE { ${reading('angle', '?v > 40')} OPTIONAL { ?o :text ?text } BIND(CONCAT(COALESCE(?text, "ab"), COALESCE(?text, "cd")) AS ?longer) }`,
  `# @name bad-join
   SELECT * WHERE { ${reading('light', '?v > 50')} ${[...'abc'].map((name) => `VALUES ?${name} ${DIGITS}`).join(' ')}
     FILTER(STRLEN(CONCAT(STR(?v), STR(?a), STR(?b), STR(?c))) > 0) } ;
   # @name bad-alerts
   INSERT { ?alert :turn ?next }
   WHERE { GRAPH rg:alerts { ?alert a rg:Alert } OPTIONAL { ?alert :turn ?n } BIND(COALESCE(?n, 0) + 1 AS ?next) }`,
  `# @name bad-timers
   INSERT { ?timer :turn ?next }
   WHERE { GRAPH rg:fired { ?timer rg:due ?due } OPTIONAL { ?timer :turn ?n } BIND(COALESCE(?n, 0) + 1 AS ?next) } ;
   # @name bad-ping
   INSERT { ?o :ping ?next } WHERE { ${reading('action', 'true')} OPTIONAL { ?o :pong ?n } BIND(COALESCE(?n, 0) + 1 AS ?next) } ;
   # @name bad-pong
   INSERT { ?o :pong ?n } WHERE { ?o :ping ?n }`,
];
const LOW_BUDGETS = { firings: 25, rows: 600 };

/** A rule that settles each time, and yet uses up the timers and the room for facts. */
const HOARDER = `# @name bad-hoard
  INSERT { GRAPH rg:timers { ?timer rg:after "PT90S"^^xsd:duration } ?timer :of ?o }
  WHERE { ?o a sosa:Observation VALUES ?n ${DIGITS} BIND(IRI(CONCAT(STR(?o), "/", STR(?n))) AS ?timer) }`;
const LOW_ROOM = { timers: 20, facts: 250 };

export const isBadRule = (rule = '') => rule.startsWith('bad-');

/** Edits touch only what input drives, so an edit means the same whether it comes by a reload or at a start. */
function edition(alerts, { limit, facts, low }) {
  const unused = 'http://localhost/';
  return {
    timezone: 'UTC',
    commit: `${COMMIT}ms`,
    server: false,
    sources: {
      site: { mqtt: 'mqtt://localhost', topics: ['{device}/{property}'] },
      doors: { http: true, properties: { angle: { expire: '45s' } } },
      board: { serial: '/dev/null' },
    },
    devices: {
      ...Object.fromEntries([...DOORS, ...(low ? ['board', 'button'] : [])].map((name) => [name, {}])),
      fridge1: { tags: { limit } },
      fridge2: { tags: { limit: 6 } },
    },
    rules: ['rules.rq'],
    alerts,
    sinks: {
      upstream: { http: unused, readings: true, rules: [...UPSTREAM_RULES, 'gateway'] },
      phone: { http: unused, rules: ['over'], after: '15s', body: '{message}' },
      chat: { http: unused, rules: ['over', 'warm'], group: '20s', body: '{text}' },
      lamp: { mqtt: 'mqtt://localhost', rules: COMMAND_RULES, body: 'ON', expire: `${EXPIRE}ms` },
      relay: { serial: 'board', rules: ['warm', 'bright'], states: { raised: '1', cleared: '0' } },
    },
    limits: { facts, event_log: '4kB', sink_outage: '1m', ...low },
  };
}

/** All but `over`, which is muted now and then. */
export const UPSTREAM_RULES =
  'warm bright pressed quiet cold presses silent beat ajar notes tally peaks bursts swung'.split(' ');

export const COMMAND_RULES = ['pressed', 'presses', 'silent', 'beat'];

const EDITS = [{}, { limit: 3 }, { extra: true }, { extra: true, limit: 5, facts: 90_000 }];

/**
 * For each workload, the sets of setups that a run goes between: with a roomy outbox, with one that an outage fills, and
 * with bad rules under low limits. Each of the last has a `sound` twin, with neither.
 */
export async function loadSites() {
  const folder = mkdtempSync(join(tmpdir(), 'retegate-site-'));
  const file = join(folder, 'retegate.yaml');
  const load = async ({ rules, alerts = {} }, edit, bad, low) => {
    const text = [bad, rules, edit.extra && EXTRA].filter(Boolean).join(' ;\n');
    writeFileSync(join(folder, 'rules.rq'), `PREFIX : <urn:site:>\n${text}`);
    writeFileSync(file, stringify(edition(alerts, { limit: 7, facts: 100_000, ...edit, low })));
    return lighten(await loadSetup(file));
  };
  const inTurn = async (items, make) => {
    const made = [];
    for (const item of items) made.push(await make(item));
    return made;
  };
  try {
    return await inTurn(WORKLOADS, async (workload) => {
      const roomy = await inTurn(EDITS, (edit) => load(workload, edit));
      const edits = EDITS.slice(0, 2);
      const sound = await inTurn(edits, (edit) => load(workload, edit, undefined, {}));
      // Only alerts are promised room, so a hoarder is put beside nothing else.
      const troubles = RUNAWAYS.map((bad) => [bad, LOW_BUDGETS]).concat(
        workload.alerts ? [[HOARDER, LOW_ROOM]] : [],
      );
      const unruly = await inTurn(troubles, ([bad, low]) =>
        inTurn(edits, async (edit) => ({
          ...(await load(workload, edit, bad, low)),
          sound: sound[edits.indexOf(edit)],
        })),
      );
      return { roomy, cramped: roomy.map(cramp), unruly };
    });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Without alerts, the rules that tidy up after them have nothing to do but double the time of a start. */
function lighten(setup) {
  if (setup.alerts.length > 0) return setup;
  const rules = setup.program.rules.filter(({ reportsAs }) => reportsAs !== 'gateway');
  return { ...setup, program: { ...setup.program, rules } };
}

function cramp(setup) {
  const { config } = setup;
  return { ...setup, config: { ...config, limits: { ...config.limits, outbox: 2500 } } };
}
