import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { alert, MINUTE, startDelivery } from '../support/delivery.js';

const states = { raised: 'ON', cleared: 'OFF', stopped: 'STOP' };

/** A server whose paths are relays. Those in `dead` answer 503, and those in `slow` act only when `release` is called. */
async function startRelays() {
  const relays = { shown: {}, heard: [], dead: new Set(), slow: new Set(), release: undefined };
  const server = createServer(async (request, response) => {
    const [path, body] = [request.url.slice(1), await text(request)];
    if (relays.dead.has(path)) return response.writeHead(503).end();
    if (relays.slow.delete(path)) await new Promise((resolve) => (relays.release = resolve));
    relays.shown[path] = body;
    relays.heard.push(`${path} ${body}`);
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  relays.at = (path, more = {}) => ({
    http: `http://127.0.0.1:${server.address().port}/${path}`,
    states,
    ...more,
  });
  relays.show = (wanted) => vi.waitFor(() => expect(relays.shown).toEqual(wanted), { timeout: 10_000 });
  return relays;
}

async function switchedOn(sinks, tags = {}) {
  const rig = startDelivery(sinks, { real: true, tags });
  await rig.emit(alert('raised'));
  await rig.answered();
  return rig;
}

const stranded = (rig) => rig.logged.filter(({ message = '' }) => message.includes('safe state'));

describe('a target that a reload leaves without a sink', () => {
  const plain = { states: { raised: 'ON', cleared: 'OFF' } };

  it.each([
    ['a new URL', {}, (at) => ({ relay: at('new') }), { old: 'STOP', new: 'ON' }],
    ['a new URL and name', {}, (at) => ({ heater: at('new') }), { old: 'STOP', new: 'ON' }],
    ['a new URL, with no `stopped`', plain, (at) => ({ relay: at('new', plain) }), { old: 'OFF', new: 'ON' }],
    ['a removal, with no `stopped`', plain, () => ({}), { old: 'OFF' }],
    ['the loss of `states`', {}, (at) => ({ relay: at('old', { states: undefined }) }), { old: 'STOP' }],
  ])('is sent its safe state after %s', async (_, before, after, wanted) => {
    const relays = await startRelays();
    const rig = await switchedOn({ relay: relays.at('old', before) });
    await rig.reload(after(relays.at));
    await relays.show(wanted);
  });

  it('is sent its safe state when a tag moves, unless another device still has it', async () => {
    const relays = await startRelays();
    const sinks = { relay: relays.at('{relay}') };
    const rig = await switchedOn(sinks, { fridge1: { relay: 'r1' }, a: { relay: 'r3' }, b: { relay: 'r3' } });
    await rig.emit(alert('raised', 'a'), alert('raised', 'b'));
    await rig.reload(sinks, { fridge1: { relay: 'r2' }, a: { relay: 'r2' }, b: { relay: 'r3' } });
    await relays.show({ r1: 'STOP', r2: 'ON', r3: 'ON' });
    expect(relays.heard).not.toContain('r3 STOP');
  });

  it('ends in its true state if the new address leads to it too', async () => {
    const relays = await startRelays();
    const rig = await switchedOn({ relay: relays.at('one') });
    relays.heard.length = 0;
    await rig.reload({ relay: relays.at('one', { states: { ...states, cleared: 'off' } }) });
    await vi.waitFor(() => expect(relays.heard.join()).toMatch(/STOP.*ON$/), { timeout: 10_000 });
  });

  it('is sent its safe state only after a request that was under way', async () => {
    const relays = await startRelays();
    const rig = startDelivery({ relay: relays.at('old') }, { real: true });
    await rig.emit();
    await rig.answered();
    relays.slow.add('old');
    await rig.emit(alert('raised'));
    await vi.waitFor(() => expect(relays.release).toBeDefined(), { timeout: 10_000 });
    await rig.reload({ heater: relays.at('new') });
    await relays.show({ old: 'OFF', new: 'ON' });
    relays.release();
    await relays.show({ old: 'STOP', new: 'ON' });
  });

  describe('and that is dead', () => {
    async function moved() {
      const relays = await startRelays();
      const rig = await switchedOn({ relay: relays.at('old') });
      relays.dead.add('old');
      await rig.reload({ relay: relays.at('new') });
      await relays.show({ old: 'ON', new: 'ON' });
      await rig.answered();
      return { relays, rig };
    }

    it('does not hold up the new one, and is a fault after a minute', async () => {
      const { rig } = await moved();
      const start = rig.clock.now();
      await rig.until(() => stranded(rig).length > 0);
      expect(stranded(rig)).toMatchObject([
        { kind: 'fault', values: { sink: 'relay' }, message: expect.stringContaining('503') },
      ]);
      expect(Math.round((rig.clock.now() - start) / MINUTE)).toBe(1);
    });

    it('is tried again at a clean stop', async () => {
      const { relays, rig } = await moved();
      relays.dead.clear();
      await rig.delivery.sendStopped();
      expect([relays.shown, stranded(rig)]).toEqual([{ old: 'STOP', new: 'STOP' }, []]);
    });

    it('is left alone once a reload gives it a sink again', async () => {
      const { relays, rig } = await moved();
      relays.dead.clear();
      await rig.reload({ relay: relays.at('old') });
      await relays.show({ old: 'ON', new: 'STOP' });
      await rig.answered();
      await rig.pass(2 * MINUTE);
      expect([relays.heard.includes('old STOP'), stranded(rig)]).toEqual([false, []]);
    });
  });
});
