import { setTimeout } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { sinkOptions } from '../../src/sinks/checks.js';
import { alert, MINUTE, startDelivery } from '../support/delivery.js';
import { serve } from '../support/server.js';
import { startUpstream } from '../support/upstream.js';

const monitor = { http: 'http://127.0.0.1/unused', heartbeat: '5m' };
const times = (rig) => rig.sent('monitor').map(({ time }) => time.slice(11, 16));

describe('a heartbeat', () => {
  it('is sent at the start and at its interval, through reloads, and is not logged', async () => {
    const rig = startDelivery({ monitor });
    await rig.emit();
    await rig.pass(3 * MINUTE, 3);
    await rig.reload({ monitor });
    await rig.pass(8 * MINUTE, 8);
    await rig.reload({ monitor: { http: monitor.http } });
    await rig.pass(10 * MINUTE);
    expect(times(rig)).toEqual(['12:00', '12:05', '12:10']);
    expect(rig.logged).toEqual([]);
  });

  it('comes with events only if the sink names its rules', async () => {
    const rig = startDelivery({ monitor, both: { ...monitor, rules: ['warm'] } });
    await rig.emit();
    await rig.emit(alert('raised'), { rule: 'gateway', kind: 'fault' });
    expect([rig.told('monitor'), rig.told('both')]).toEqual([['heartbeat'], ['heartbeat', 'raised fridge1']]);
  });

  it('leaves no backlog after an outage', async () => {
    const rig = startDelivery({ monitor });
    rig.down = true;
    await rig.pass(21 * MINUTE, 21);
    expect(rig.status('monitor')).toMatchObject({ up: false, queued: 0 });
    rig.down = false;
    await rig.pass(2 * MINUTE, 2);
    expect(times(rig)).toEqual(['12:21']);
  });

  it('stops while commits fail', async () => {
    let full = false;
    const disk = () => {
      if (full) throw Object.assign(new Error('full'), { code: 'SQLITE_FULL' });
    };
    const rig = startDelivery({ monitor }, { store: { disk } });
    await rig.emit();
    full = true;
    await rig.emit(alert('raised'));
    await rig.pass(11 * MINUTE, 11);
    full = false;
    await rig.emit();
    expect(times(rig)).toEqual(['12:00', '12:11']);
  });

  it('reaches a server until a rule is suspended', async () => {
    const upstream = await startUpstream();
    const runaway = `INSERT { ?o <urn:n> ?m }
      WHERE { ?o sosa:hasSimpleResult ?v OPTIONAL { ?o <urn:n> ?n } BIND(COALESCE(?n, 0) + 1 AS ?m) }`;
    const sinks = { up: { http: upstream.url, heartbeat: '20ms', rules: ['gateway'] } };
    const served = await serve({ sinks, limits: { firings: 100 } }, { 'loop.rq': runaway });
    const said = () => upstream.events().map(({ message }) => message);
    await expect.poll(() => said().slice(0, 2)).toEqual(Array(2).fill('gateway "local" is running'));
    for (const x of [1, 2, 3]) await served.post(JSON.stringify({ x }));
    await expect.poll(() => said().at(-1)).toContain('suspended');
    await setTimeout(100);
    expect(said().at(-1)).toContain('suspended');
  });

  it.each([
    [{ ...monitor, kinds: ['fault'] }, /only if it names `rules`/],
    [{ ...monitor, http: 'http://127.0.0.1/{device}' }, /a heartbeat has no \{device\}/],
    [{ ...monitor, rules: ['warm'], states: { raised: '1', cleared: '0' } }, /`resend`/],
  ])('is refused in %j', (sink, message) => {
    expect(sinkOptions.safeParse(sink).error.issues[0].message).toMatch(message);
  });
});
