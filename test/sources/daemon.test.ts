import { describe, expect, test } from 'vitest';
import { startDaemon } from '../support/daemon.js';
import { startMosquitto } from '../support/mosquitto.js';
import { hasProgram } from '../support/programs.js';
import { startPty } from '../support/pty.js';

describe.skipIf(!hasProgram('socat', 'mosquitto'))('the daemon and its sources', () => {
  test('a reload leaves the port open, and a new baud rate opens it again for the sink too', async () => {
    const pty = await startPty();
    const config = (board, when) => ({
      server: false,
      sources: { board: { serial: pty.path, ...board } },
      alerts: { dark: { when } },
      sinks: { lamp: { serial: 'board', rules: ['dark'], states: { raised: 'R1', cleared: 'R0' } } },
    });
    const daemon = await startDaemon(config({}, 'light < 10'));
    await expect.poll(pty.received).toBe('R0');
    daemon.configure(config({ device: 'bench' }, 'light < 100'));
    expect((await daemon.run('reload')).status).toBe(0);
    pty.write('\nlight:50\n');
    await expect.poll(pty.received).toMatch(/R1$/);
    expect(daemon.log.match(/source \\"board\\" is up/g)).toHaveLength(1);

    const before = pty.received();
    daemon.configure(config({ device: 'bench', baud: 9600 }, 'light < 100'));
    expect((await daemon.run('reload')).status).toBe(0);
    await expect.poll(() => pty.received().slice(before.length)).toMatch(/^(R1)+$/);
  });

  test('each QoS 1 message counts once, though the daemon is killed in mid-flow', async () => {
    const broker = await startMosquitto();
    const daemon = await startDaemon({
      server: false,
      sources: { site: { mqtt: broker.url, topics: ['{device}/{property}'] } },
      alerts: { heard: { each: 'n' } },
    });
    await expect.poll(() => daemon.log).toContain('is up');
    const numbers = Array.from({ length: 1500 }, (_, n) => n);
    const published = broker.publish('counter/n', numbers.map(String));
    await expect.poll(() => daemon.events().length, { interval: 1 }).toBeGreaterThan(0);
    await daemon.kill();
    await published;
    await daemon.start();
    await expect.poll(() => daemon.events().map(({ values }) => values?.n)).toEqual(numbers);
  });
});
