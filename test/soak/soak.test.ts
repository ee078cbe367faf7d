import { setTimeout as sleep } from 'node:timers/promises';
import { connectAsync } from 'mqtt';
import { expect, inject, onTestFinished, test } from 'vitest';
import { jsonLines, startDaemon } from '../support/daemon.js';
import { startMosquitto } from '../support/mosquitto.js';
import { hasProgram } from '../support/programs.js';
import { range } from '../support/store.js';
import { startUpstream } from '../support/upstream.js';

/** `npm run soak` gives the number for the long form. */
const KILLS = inject('kills') ?? 5;
const MESSAGE_EVERY = 10;
/** The other messages derive nothing, and so wait for `commit`. */
const derives = (number) => number % 5 === 0;
const isWarm = (number) => number % 100 >= 50;

/** A message that counted twice, or not at all, leaves the total wrong. */
const RULES = `
  PREFIX : <urn:soak:>
  # @name start
  INSERT DATA { :total :is 0 } ;
  # @name add
  DELETE { :total :is ?old . ?o sosa:observedProperty prop:number } INSERT { :total :is ?new }
  WHERE { :total :is ?old . ?o sosa:observedProperty prop:number BIND(?old + 1 AS ?new) } ;
  # @name fifth
  SELECT ?number WHERE { ?o sosa:observedProperty prop:fifth ; sosa:hasSimpleResult ?number }`;

/** Down for two seconds in every six, and else now and then overloaded or silent after it has read a request. */
function failing() {
  if (Date.now() % 6000 < 2000) return 503;
  return [500, [429, { 'retry-after': '1' }], undefined, ...Array(17).fill(200)][
    Math.floor(Math.random() * 20)
  ];
}

/** Publishes numbered messages at QoS 1 until the returned function is called, which gives their count. */
async function startLoad(url) {
  const client = await connectAsync(url);
  const published = [];
  const timer = setInterval(() => {
    const number = published.length;
    const reading = {
      number,
      temperature: isWarm(number) ? 9 : 4,
      ...(derives(number) && { fifth: number }),
    };
    published.push(client.publishAsync('site/fridge', JSON.stringify(reading), { qos: 1 }));
  }, MESSAGE_EVERY);
  onTestFinished(() => (clearInterval(timer), client.endAsync(true)));
  return async () => {
    clearInterval(timer);
    return (await Promise.all(published)).length;
  };
}

test.skipIf(!hasProgram('mosquitto'))(
  `killed ${KILLS} times under load, with a failing upstream, the daemon loses no event and gives none two ids`,
  { timeout: 120_000 + KILLS * 30_000 },
  async () => {
    const [broker, upstream] = [await startMosquitto(), await startUpstream(failing)];
    const config = {
      commit: '200ms',
      server: false,
      sources: { site: { mqtt: broker.url, topics: ['site/{device}'] } },
      rules: ['rules.rq'],
      alerts: { warm: { when: 'temperature > 8' } },
      sinks: { up: { http: upstream.url, rules: ['fifth', 'warm'] } },
      limits: { sink_timeout: '2s', backoff: '1s', event_log: '1GB' },
    };
    const daemon = await startDaemon(config, { files: { 'rules.rq': RULES } });
    const timesUp = () => daemon.log.split(' is up').length;
    await expect.poll(timesUp).toBe(2);
    const stopLoad = await startLoad(broker.url);

    let startTime = 0;
    for (let kill = 1; kill <= KILLS; kill++) {
      const [before, began] = [timesUp(), performance.now()];
      // One kill in ten comes towards the end of a start, when the state is being read or first written.
      if (kill % 10 === 3) {
        daemon.start().catch(() => {});
        await sleep(startTime * (0.7 + 0.3 * Math.random()));
      } else {
        if (kill > 1) {
          await daemon.start();
          startTime = performance.now() - began;
          await expect.poll(timesUp).toBeGreaterThan(before);
        }
        await sleep(Math.random() * 800);
      }
      await daemon.kill();
      expect(daemon.child.signalCode, daemon.log.slice(-2000)).toBe('SIGKILL');
      if (kill % 20 === 0) console.log(`${kill} kills`);
    }

    const numbers = range(0, await stopLoad());
    upstream.answer = () => 200;
    await daemon.start();
    const latest = async () => (await daemon.status()).devices[0]?.properties.number.value;
    await expect.poll(latest, { timeout: 100_000 }).toBe(numbers.at(-1));
    await expect.poll(async () => (await daemon.status()).sinks[0].queued, { timeout: 100_000 }).toBe(0);
    expect(await daemon.stop()).toBe(0);

    const logged = daemon.events().filter(({ rule }) => rule !== 'gateway');
    const of = (name) => logged.filter(({ rule }) => rule === name);
    expect(of('fifth').map(({ values }) => values.number)).toEqual(numbers.filter(derives));
    expect(of('warm').map(({ kind }) => kind)).toEqual(
      numbers
        .filter((n) => n > 0 && isWarm(n) !== isWarm(n - 1))
        .map((n) => (isWarm(n) ? 'raised' : 'cleared')),
    );
    const once = (events) => [...new Map(events.map((event) => [JSON.stringify(event), event])).values()];
    const offered = upstream.requests.flatMap(({ body }) => JSON.parse(body));
    expect(new Set(logged.map(({ id }) => id)).size).toBe(logged.length);
    expect(once(upstream.events())).toEqual(logged);
    expect(once(offered)).toEqual(logged);
    const history = jsonLines((await daemon.run('export', '--json', '--property', 'number')).stdout);
    expect(history.map(({ value }) => value)).toEqual(numbers);
    const total = await daemon.run('query', '--json', 'SELECT ?n { <urn:soak:total> <urn:soak:is> ?n }');
    expect(JSON.parse(total.stdout).results.bindings).toMatchObject([
      { n: { value: String(numbers.length) } },
    ]);
    if (inject('kills'))
      console.log(
        `${KILLS} kills, ${numbers.length} messages, ${logged.length} derived events, ` +
          `${upstream.requests.length - upstream.taken.length} of ${upstream.requests.length} requests failed, ` +
          `${upstream.events().length - logged.length} events taken again under their ids`,
      );
  },
);
