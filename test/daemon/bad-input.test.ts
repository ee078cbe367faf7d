import { describe, expect, test } from 'vitest';
import { startDaemon } from '../support/daemon.js';
import { startMosquitto } from '../support/mosquitto.js';
import { hasProgram } from '../support/programs.js';
import { startPty } from '../support/pty.js';

const DEEP = `${'{"a":'.repeat(20_000)}1${'}'.repeat(20_000)}`;
const GOOD = '{"device":"fridge","temperature":9}';

/** The built daemon with one source, `in`, and the ways to ask what became of its input. */
async function daemonWith(source) {
  const daemon = await startDaemon({
    sources: { in: source },
    devices: { fridge: {} },
    alerts: { warm: { devices: 'fridge', when: 'temperature > 8' } },
  });
  const counts = async () => (await daemon.status()).sources[0];
  await expect.poll(async () => (await counts()).state).toBe('up');
  return {
    daemon,
    /** Once the good reading has raised its alert: the count of each reason for a rejection. */
    async refusals() {
      const alarms = () => daemon.events().filter(({ rule }) => rule !== 'gateway');
      await expect.poll(alarms, { timeout: 100_000 }).toMatchObject([{ rule: 'warm' }]);
      const { reasons } = await counts();
      const refused = reasons.filter(({ heading }) => heading === 'rejected');
      for (const { reason } of refused) expect(daemon.log).toContain(`${reason} is`);
      expect(daemon.log.split('\n').length).toBeLessThan(20);
      return Object.fromEntries(refused.map(({ reason, count }) => [reason, count]));
    },
    devices: async () => (await daemon.status()).devices.length,
  };
}

describe('bad input gets a counted refusal that names its limit, and the next good reading is handled', () => {
  test('a POST of 64 MB, and one of JSON 20,000 deep', async () => {
    const { daemon, refusals, devices } = await daemonWith({ http: true });
    const answers = [];
    for (const body of [Buffer.alloc(64_000_000, '1'), DEEP, GOOD]) {
      const response = await daemon.post('in', body);
      answers.push([response.status, /limits\.\w+/.exec(await response.text())?.[0]]);
    }
    expect(answers).toEqual([
      [413, 'limits.message'],
      [400, 'limits.nesting'],
      [200, undefined],
    ]);
    expect(await refusals()).toEqual({ 'limits.message': 1, 'limits.nesting': 1 });
    expect(await devices()).toBe(1);
  });

  test.skipIf(!hasProgram('mosquitto'))('the same over MQTT', async () => {
    const broker = await startMosquitto();
    const { refusals, devices } = await daemonWith({ mqtt: broker.url, topics: ['site'] });
    await broker.publish('site', [Buffer.alloc(64_000_000, '1'), DEEP, GOOD]);
    expect(await refusals()).toEqual({ 'limits.message': 1, 'limits.nesting': 1 });
    expect(await devices()).toBe(1);
  });

  test.skipIf(!hasProgram('socat'))('a serial line of 16 MB, and a million device names', async () => {
    const pty = await startPty();
    const { refusals, devices } = await daemonWith({ serial: pty.path });
    pty.write('\n');
    pty.write(Buffer.alloc(16_000_000, '1'));
    pty.write(
      `\n${Array.from({ length: 1_000_000 }, (_, n) => `{"device":"d${n}","t":1}\n`).join('')}${GOOD}\n`,
    );
    expect(await refusals()).toEqual({ 'limits.line': 1, 'limits.devices': 990_000 });
    expect(await devices()).toBe(10_001);
  });
});
