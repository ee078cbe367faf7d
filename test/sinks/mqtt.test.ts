import { describe, expect, it } from 'vitest';
import { alert, startDelivery } from '../support/delivery.js';
import { startMosquitto } from '../support/mosquitto.js';
import { hasProgram } from '../support/programs.js';
import { range } from '../support/store.js';

const real = true;
const lines = (messages) => messages.map(({ topic, payload }) => `${topic} ${payload}`);

describe.skipIf(!hasProgram('mosquitto'))('an MQTT sink', () => {
  it('publishes each event as JSON, in order, and starts without a warning', async () => {
    const broker = await startMosquitto();
    const messages = await broker.subscribe('retegate/local/events');
    const rig = startDelivery({ up: { mqtt: broker.url } }, { real });
    const events = await rig.emit(...range(0, 300).map(() => alert('match')));
    await expect.poll(() => messages.map(({ payload }) => JSON.parse(payload))).toEqual(events);
    expect(rig.warnings).toEqual([]);
  });

  it("sets aside an event whose device would change the topic's levels", async () => {
    const broker = await startMosquitto();
    const messages = await broker.subscribe('#');
    const lamps = { mqtt: broker.url, topic: '{device}/set', body: 'OFF', rules: ['warm'] };
    const rig = startDelivery({ lamps }, { real });
    await rig.emit(
      ...['a/b', '#', 'x+', '', '$SYS', 'a\0', 'hall lamp'].map((name) => alert('raised', name)),
    );
    await expect.poll(() => lines(messages)).toEqual(['hall lamp/set OFF']);
    expect(rig.status('lamps').refused).toBe(6);
  });

  it('tells a broker that comes back the present state, and no command that expired meanwhile', async () => {
    const broker = await startMosquitto();
    const sink = { mqtt: broker.url, rules: ['warm'], retain: true };
    const rig = startDelivery(
      {
        relay: { ...sink, topic: 'relay', states: { raised: { on: true }, cleared: { on: false } } },
        lamps: { ...sink, topic: 'lamps/{device}', body: 'OFF', expire: '1m' },
      },
      { real },
    );
    await rig.emit(alert('raised', 'first'));
    await expect.poll(() => [rig.status('relay').delivered, rig.status('lamps').delivered]).toEqual([1, 1]);
    await broker.stop('SIGKILL');
    await rig.emit(alert('raised', 'stale'));
    await expect.poll(() => rig.status('lamps').up).toBe(false);
    await rig.pass(61_000);
    await rig.emit(alert('raised', 'fresh'));
    await broker.start();
    const messages = await broker.subscribe('#');
    await expect.poll(() => lines(messages).sort()).toEqual(['lamps/fresh OFF', 'relay {"on":true}']);
    expect(rig.status('lamps').expired).toBe(1);
  });
});
