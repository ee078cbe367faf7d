import { copyFileSync, mkdirSync, rmSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { jsonLines, startDaemon } from '../support/daemon.js';
import { startMosquitto } from '../support/mosquitto.js';
import { hasProgram } from '../support/programs.js';
import { startPty } from '../support/pty.js';
import { range, smallDisk } from '../support/store.js';
import { startUpstream } from '../support/upstream.js';

const watching = { sources: { web: { http: true } }, alerts: { warm: { when: 'temperature > 8' } } };
const report = (daemon, device, temperature) => daemon.post(`web/${device}`, { temperature });
const brief = (events) => events.map(({ kind, device }) => (device ? `${kind} ${device}` : kind));
/** Without the repeats that a crash may cause. */
const distinct = (events) => [...new Map(events.map((event) => [event.id, event])).values()];

describe('the daemon', () => {
  it.skipIf(!hasProgram('mosquitto', 'socat'))(
    'keeps `states`, `after` and `expire` through a kill',
    async () => {
      const [broker, pty, phone] = [await startMosquitto(), await startPty(), await startUpstream()];
      const lamp = { mqtt: broker.url, body: 'OFF', rules: ['warm'], kinds: ['raised'], retain: true };
      const daemon = await startDaemon({
        ...watching,
        sinks: {
          relay: { serial: pty.path, rules: ['warm'], states: { raised: 'R1\n', cleared: 'R0\n' } },
          phone: { http: phone.url, after: '3s' },
          hasty: { ...lamp, topic: 'hasty/{device}', expire: '1s' },
          patient: { ...lamp, topic: 'patient/{device}', expire: '10m' },
        },
      });
      await expect.poll(pty.received).toBe('R0\n');
      await broker.stop();
      await report(daemon, 'fridge1', 9);
      await expect.poll(pty.received).toBe('R0\nR1\n');
      await daemon.kill();
      await setTimeout(1000);
      await broker.start();
      const messages = await broker.subscribe('#');
      await daemon.start();

      await expect.poll(pty.received).toBe('R0\nR1\nR1\n');
      await expect.poll(() => brief(distinct(phone.events()))).toEqual(['raised fridge1']);
      const [raised] = daemon.events();
      expect(Date.now() - Date.parse(raised.time)).toBeGreaterThanOrEqual(3000);
      expect(phone.events()[0]).toEqual(raised);
      await expect.poll(() => messages.map(({ topic }) => topic)).toEqual(['patient/fridge1']);
      expect((await daemon.status()).sinks.find(({ name }) => name === 'hasty')).toMatchObject({
        expired: 1,
      });
      await report(daemon, 'fridge1', 4);
      await expect.poll(pty.received).toBe('R0\nR1\nR1\nR0\n');
    },
  );

  it.skipIf(!hasProgram('socat'))(
    "sends `states.stopped` through a source's port before that closes",
    async () => {
      const pty = await startPty();
      const states = { raised: 'on\n', cleared: 'off\n', stopped: 'safe\n' };
      const daemon = await startDaemon({
        ...watching,
        sources: { ...watching.sources, board: { serial: pty.path } },
        sinks: { relay: { serial: 'board', rules: ['warm'], states } },
      });
      await report(daemon, 'fridge1', 9);
      await expect.poll(pty.received).toMatch(/on\n$/);
      await daemon.stop();
      await expect.poll(pty.received).toMatch(/on\nsafe\n$/);
      await daemon.start();
      await expect.poll(pty.received).toMatch(/safe\n(on\n)+$/);
    },
  );

  it('keeps a mute through a kill, and sends the open alert at its end', async () => {
    const upstream = await startUpstream();
    const daemon = await startDaemon({ ...watching, sinks: { up: { http: upstream.url } } });
    expect(await daemon.run('mute', 'wram')).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/"warm"/),
    });
    const muted = await daemon.run('mute', 'warm', '--device', 'fridge1', '--for', '2h', '--by', 'day');
    expect(muted.stdout).toMatch(/^muted warm for fridge1 until 2/);
    await daemon.kill();
    await daemon.start();
    await report(daemon, 'fridge1', 9);
    await report(daemon, 'fridge2', 9);
    await expect.poll(() => brief(distinct(upstream.events()))).toEqual(['muted fridge1', 'raised fridge2']);
    expect(upstream.events()[0]).toMatchObject({ rule: 'warm', by: 'day' });
    expect((await daemon.status()).mutes).toMatchObject([{ rule: 'warm', device: 'fridge1' }]);
    expect((await daemon.run('unmute', 'warm')).stdout).toBe('unmuted warm for fridge1\n');
    await expect
      .poll(() => brief(distinct(upstream.events())))
      .toEqual(['muted fridge1', 'raised fridge2', 'raised fridge1', 'unmuted fridge1']);
    expect(brief(daemon.events())).toEqual([
      'muted fridge1',
      'raised fridge1',
      'raised fridge2',
      'unmuted fridge1',
    ]);
  });

  it('goes on alerting after its database is cut short, and from a backup as it was', async () => {
    const daemon = await startDaemon(watching);
    const database = join(daemon.state, 'state.db');
    await report(daemon, 'fridge1', 9);
    expect(await daemon.run('backup', 'copy.db')).toMatchObject({ status: 0 });
    await daemon.stop();
    truncateSync(database, statSync(database).size / 2);
    await daemon.start();
    await report(daemon, 'fridge2', 9);
    expect(brief(daemon.events())).toEqual(['raised fridge1', 'fault', 'raised fridge2']);
    expect(daemon.events()[1].message).toMatch(/corrupt/);

    await daemon.stop();
    rmSync(daemon.state, { recursive: true });
    mkdirSync(daemon.state);
    copyFileSync(join(daemon.folder, 'copy.db'), database);
    await daemon.start();
    await report(daemon, 'fridge1', 10);
    await report(daemon, 'fridge1', 4);
    expect(brief(daemon.events())).toEqual(['raised fridge1', 'cleared fridge1']);
  });

  it('keeps alerts flowing on a full disk, and its state is whole once there is room', async (context) => {
    const [disk, upstream] = [smallDisk(context), await startUpstream()];
    const state = join(disk.folder, 'state');
    const daemon = await startDaemon({ ...watching, state, sinks: { up: { http: upstream.url } } });
    daemon.state = state;
    const health = async () => (await fetch(`${daemon.url}/health`)).status;
    const devices = range(0, 10).map((number) => `fridge${number}`);
    const raised = devices.map((device) => `raised ${device}`);
    disk.fill();
    for (const device of devices) expect((await report(daemon, device, 9)).status).toBe(200);
    await expect.poll(() => brief(upstream.events()).sort()).toEqual(['fault', ...raised]);
    expect(await health()).toBe(503);

    disk.free();
    await expect.poll(health).toBe(200);
    await expect.poll(() => brief(daemon.events()).at(-1)).toBe('cleared');
    await daemon.kill();
    await daemon.start();
    for (const device of devices) await report(daemon, device, 10);
    await report(daemon, 'fridge0', 4);
    expect(brief(daemon.events()).sort()).toEqual(['cleared', 'cleared fridge0', 'fault', ...raised]);
    await expect.poll(() => distinct(upstream.events())).toEqual(daemon.events());
    expect(jsonLines((await daemon.run('export', '--json')).stdout)).toHaveLength(21);
  });
});
