import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { jsonLines, startDaemon, writeFiles } from '../support/daemon.js';
import { startMosquitto } from '../support/mosquitto.js';
import { freePort } from '../support/ports.js';
import { hasProgram } from '../support/programs.js';
import { startPty } from '../support/pty.js';
import { startUpstream } from '../support/upstream.js';

const label = ({ rule, kind, device }) => [rule, kind, device].join(' ').trim();
const states = async (daemon) => (await daemon.status()).sources.map(({ state }) => state);
const topics = ['site/{device}/{property}'];

/** Lines that come just after a port opens are taken for fragments, so it is sent until one is read. */
async function sendLine(daemon, pty, line) {
  const accepted = async () => (await daemon.status()).sources.find(({ name }) => name === 'board').accepted;
  const before = await accepted();
  await expect.poll(() => (pty.write(`${line}\r\n`), accepted()), { interval: 100 }).toBeGreaterThan(before);
}

describe.skipIf(!hasProgram('socat', 'mosquitto'))('with a real port and broker', () => {
  test('killed with the upstream down, it delivers each event and fires a pending timer once', async () => {
    const [pty, broker, upstream] = await Promise.all([
      startPty(),
      startMosquitto(),
      startUpstream(() => 503),
    ]);
    const rules = `
      # @name arm
      INSERT { GRAPH rg:timers { ?door rg:after "PT4S"^^xsd:duration } }
      WHERE { ?o sosa:madeBySensor ?door ; sosa:observedProperty prop:open } ;
      # @name left-open
      SELECT ?door WHERE { GRAPH rg:fired { ?door rg:due ?when } FILTER(?door = dev:door) }`;
    const daemon = await startDaemon(
      {
        sources: { board: { serial: pty.path }, site: { mqtt: broker.url, topics } },
        rules: ['timer.rq'],
        alerts: { dark: { when: 'light < 10' }, door: { each: 'open' }, warm: { when: 'temperature > 8' } },
        sinks: { upstream: { http: upstream.url } },
      },
      { files: { 'timer.rq': rules } },
    );
    await expect.poll(() => states(daemon)).toEqual(['up', 'up']);
    await sendLine(daemon, pty, 'light:3');
    await expect.poll(() => upstream.requests.length).toBeGreaterThan(0);
    await broker.publish('site/door/open', 'true');
    await expect.poll(() => daemon.events().map(label)).toContain('door match door');
    await daemon.kill();
    const before = daemon.events();
    expect(before.map(label)).toEqual(['dark raised board', 'door match door']);

    await broker.publish('site/fridge/temperature', '9.5');
    upstream.answer = () => 200;
    await daemon.start();
    await expect.poll(() => upstream.events().length).toBeGreaterThanOrEqual(4);
    await sendLine(daemon, pty, 'light:4');
    await sendLine(daemon, pty, 'light:500');
    await expect.poll(() => upstream.events().length).toBeGreaterThanOrEqual(5);
    expect(await daemon.stop()).toBe(0);

    const events = daemon.events();
    expect(upstream.events()).toEqual(events);
    expect(events.slice(0, 2)).toEqual(before);
    expect(events.slice(2).map(label).sort()).toEqual([
      'dark cleared board',
      'left-open match',
      'warm raised fridge',
    ]);
    const fired = events.find(({ rule }) => rule === 'left-open');
    expect(Date.parse(fired.time) - Date.parse(before[1].time)).toBe(4000);
    expect(new Set(events.map(({ id }) => id)).size).toBe(5);
  });

  test('6,000 messages at QoS 1 are each stored once through a kill', async () => {
    const broker = await startMosquitto();
    const daemon = await startDaemon({ commit: '200ms', sources: { site: { mqtt: broker.url, topics } } });
    await expect.poll(() => states(daemon)).toEqual(['up']);
    const numbers = Array.from({ length: 6000 }, (_, number) => String(number));
    const published = broker.publish('site/a/n', numbers);
    const latest = async () => (await daemon.status()).devices[0]?.properties.n?.value;
    await expect.poll(latest, { interval: 1 }).toBeGreaterThan(600);
    await daemon.kill();
    await published;
    await daemon.start();
    await expect.poll(latest).toBe(5999);
    await daemon.stop();
    const { stdout } = await daemon.run('replay', '--history', '--readings', '--json');
    expect(jsonLines(stdout).map(({ value }) => String(value))).toEqual(numbers);
  });

  test('a reload keeps the port open, and starts and stops other sources and sinks', async () => {
    const [pty, broker, upstream] = await Promise.all([startPty(), startMosquitto(), startUpstream()]);
    const board = { serial: pty.path };
    const daemon = await startDaemon({ sources: { board, old: { http: true } } });
    await sendLine(daemon, pty, 'light:500');
    pty.write('light:');

    daemon.configure({
      sources: {
        board: { ...board, properties: { light: { scale: 2 } } },
        site: { mqtt: broker.url, topics },
      },
      alerts: { dark: { when: 'light < 10' } },
      sinks: { upstream: { http: upstream.url } },
    });
    expect(
      (await daemon.run('reload')).stdout.split('\n').map((line) => line.trim().replace(/ +/, ' ')),
    ).toEqual([
      'reloaded',
      'added rule dark',
      'added source site',
      'changed source board',
      'removed source old',
      'added sink upstream',
      '',
    ]);
    pty.write('3\n');
    await expect.poll(() => states(daemon)).toEqual(['up', 'up']);
    await broker.publish('site/hall/light', '1');
    await expect.poll(() => upstream.events().map(({ values }) => values.light)).toEqual([6, 1]);
    expect((await daemon.post('old', '1')).status).toBe(404);
    expect(daemon.log.match(/source \\"board\\" is up/g)).toHaveLength(1);
  });

  test('a broker that comes a little late is no fault; one that goes is, until it is back', async () => {
    const broker = await startMosquitto();
    await broker.stop('SIGKILL');
    const daemon = await startDaemon({ sources: { site: { mqtt: broker.url, topics } } });
    await expect.poll(() => daemon.log).toContain('nothing listens');
    await broker.start();
    await expect.poll(() => states(daemon)).toEqual(['up']);
    // On a busy machine the broker may well be later than the grace.
    const started = Date.parse((await daemon.status()).started);
    const early = daemon.events();
    expect(early.filter(({ time }) => Date.parse(time) - started < 4900)).toEqual([]);

    const later = () => daemon.events().slice(early.length).map(label);
    await broker.stop('SIGKILL');
    await expect.poll(later).toEqual(['gateway fault']);
    await broker.start();
    await expect.poll(later).toEqual(['gateway fault', 'gateway cleared']);
  });

  test('what --record wrote replays to the same events, through a kill', async () => {
    const pty = await startPty();
    const daemon = await startDaemon(
      {
        sources: { board: { serial: pty.path }, post: { http: true } },
        alerts: { dark: { when: 'light < 10', for: '100ms' } },
        rules: ['seen.rq'],
      },
      { files: { 'seen.rq': 'SELECT ?x { ?x a rg:Marker }' }, args: ['--record', 'input.ndjson'] },
    );
    const recording = () => readFileSync(join(daemon.folder, 'input.ndjson'), 'utf8');
    await sendLine(daemon, pty, 'light:3');
    await daemon.post('post/hall', Buffer.from([0xff, 0xfe, 0x01]));
    await daemon.post('post/hall', { light: 1 });
    await expect.poll(() => daemon.events()).toHaveLength(2);
    await daemon.kill();
    await daemon.start();
    await daemon.run('update', 'INSERT DATA { dev:x a rg:Marker }');
    await daemon.post('post/hall', { light: 100 });
    await daemon.stop();

    const withoutIds = (events) => events.map((event) => ({ ...event, id: undefined, clock: undefined }));
    const { stdout } = await daemon.run('replay', '--json', 'input.ndjson');
    expect(daemon.events()).toHaveLength(4);
    expect(withoutIds(jsonLines(stdout))).toEqual(withoutIds(daemon.events()));
    expect(jsonLines(recording()).filter(({ stop }) => stop)).toHaveLength(2);
  });
});

const sources = { post: { http: true } };

test('a port that never appears becomes a fault, and stops nothing else', async () => {
  const daemon = await startDaemon({ sources: { ...sources, board: { serial: './absent' } } });
  expect((await daemon.post('post', '1')).status).toBe(200);
  await expect.poll(() => daemon.events()).toMatchObject([{ kind: 'fault', source: 'board' }]);
});

test('a bad file changes nothing, by `reload` or by SIGHUP', async () => {
  const config = { sources, rules: ['a.rq'], alerts: { hot: { when: 't > 8' } } };
  const daemon = await startDaemon(config, { files: { 'a.rq': '' } });
  daemon.configure({ ...config, alerts: { hot: { when: 't > 100' } } });
  writeFiles(daemon.folder, { 'a.rq': '\nSELECT ?x WHERE { ?x nope:y ?z }' });
  expect(await daemon.run('reload')).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/^a\.rq:2:22: /),
  });

  writeFiles(daemon.folder, { 'a.rq': '' });
  daemon.configure({ ...config, gateway: 'other' });
  daemon.child.kill('SIGHUP');
  await expect.poll(() => daemon.log).toContain('`gateway` cannot change');
  await daemon.post('post', { t: 9 });
  expect(daemon.events().map(label)).toEqual(['hot raised post']);

  daemon.configure({ sources });
  daemon.child.kill('SIGHUP');
  await expect.poll(() => daemon.events().map(label)).toEqual(['hot raised post', 'hot cleared post']);
});

test('a reload moves the server, and leaves it where it was if the new port is taken', async () => {
  const [taken, port] = [await startUpstream(), await freePort()];
  const daemon = await startDaemon({ sources });
  daemon.configure({ sources, server: { listen: port } });
  expect((await daemon.run('reload')).status).toBe(0);
  daemon.configure({ sources, server: { listen: new URL(taken.url).host } });
  expect(await daemon.run('reload')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('server.listen'),
  });
  expect((await fetch(`http://127.0.0.1:${port}/health`)).status).toBe(200);
});

test('a second daemon on the state folder is refused, and the first goes on', async () => {
  const daemon = await startDaemon({ sources });
  const second = await daemon.run('run');
  expect(second.status).toBe(1);
  expect(second.stderr).toContain(daemon.state);
  expect((await daemon.status()).pid).toBe(daemon.child.pid);
});

test('commands reach a daemon whose state folder has a very long path', async () => {
  const daemon = await startDaemon({ state: `${'deep/'.repeat(40)}state`, server: false });
  expect(JSON.parse((await daemon.run('status', '--json')).stdout)).toMatchObject({ running: true });
});
