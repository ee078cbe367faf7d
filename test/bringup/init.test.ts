import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { starterConfig } from '../../src/bringup/starter.js';
import { survey } from '../../src/bringup/survey.js';
import { flashImage, SimulatedUno } from '../../src/demo/simulated-uno.js';
import { loadSetup } from '../../src/daemon/setup.js';
import { folderWith, retegate } from '../support/daemon.js';
import { telegram, veDirectBlock } from '../formats/blocks.js';
import { hasProgram } from '../support/programs.js';
import { startPty } from '../support/pty.js';
import { baudOf, every } from './boards.js';

const NOISE = Buffer.from('80f800e6801e00fe98800678e0', 'hex');

/** A device that repeats `text`, which is noise at any baud rate but its own. */
async function device(text, baud?) {
  const pty = await startPty();
  every(baud ? 100 : 40, () => pty.write(baud && baudOf(pty.path) !== baud ? NOISE : text));
  return pty.path;
}

async function load(text) {
  const file = join(folderWith(), 'retegate.yaml');
  writeFileSync(file, text);
  return (await loadSetup(file)).config;
}

describe.skipIf(!hasProgram('socat'))('init', () => {
  test('hears the firmware and a sketch at 9600 baud, and its first alert fires when the sensor is covered', async () => {
    const board = await startPty();
    const uno = new SimulatedUno(flashImage(readFileSync('firmware/tsl235r.hex', 'ascii')));
    uno.shine(11_620);
    every(100, () => board.write(uno.run(250)));
    const sketch = await device('Temp: 21.5 C  Humidity: 40 %\r\n', 9600);
    const cwd = folderWith();
    const made = await retegate(['init', '.', '--port', board.path, '--port', sketch], { cwd });
    expect(made).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('9600 baud, format auto, temp, humidity'),
    });
    expect(parse(readFileSync(join(cwd, 'retegate.yaml'), 'utf8'))).toMatchObject({
      sources: { board: { serial: board.path, baud: 115_200 }, board2: { serial: sketch, baud: 9600 } },
      alerts: { 'too-dark': { when: 'irradiance < 10' } },
    });

    uno.shine(500);
    uno.run(2000);
    const steps = [
      { at: '2026-03-10T12:00:00Z', source: 'board', payload: uno.run(2000).toString() },
      { at: '2026-03-10T12:00:06Z' },
    ];
    writeFileSync(join(cwd, 'covered.ndjson'), steps.map((step) => JSON.stringify(step)).join('\n'));
    const { stdout } = await retegate(['replay', '--json', 'covered.ndjson'], { cwd });
    expect(JSON.parse(stdout)).toMatchObject({
      rule: 'too-dark',
      kind: 'raised',
      message: 'board has 0.86 µW/cm² of light',
    });
  });

  test.each([
    ['512,21.5\r\n', { format: 'auto', columns: ['value_1', 'value_2'] }, 'value_1 > 614'],
    ['{"seq":7,"t":-18,"note":"${HOME}"}\n', { format: 'auto' }, 't > -14.4'],
    ['weather,device=roof wind=5i\n', { format: 'influx' }, 'wind > 6'],
    [veDirectBlock({ PID: '0xA053', V: 12_000, I: -5 }), { format: 'vedirect' }, 'v > 14400'],
    [telegram('1-0:1.8.1(000010.000*kWh)', '1-0:1.7.0(01.000*kW)'), { format: 'dsmr' }, 'power_import > 1.2'],
    ['20;1C;Acme;ID=71b4;TEMP=0064;\r\n', { format: 'rflink' }, 'temp > 12'],
    ['$GPRMC,,V,,,,,,,,,,N*53\r\n', { format: 'nmea' }, 'temperature > 30'],
  ])('writes a configuration that loads for a device that sends %j', async (line, source, when) => {
    const text = starterConfig([await survey(await device(line), 30_000)], false);
    expect((await load(text)).sources.board).toMatchObject(source);
    expect(Object.values(parse(text).alerts)[0].when).toBe(when);
  });

  test('leaves out, with the reason, a port that is silent, absent or only chatty', async () => {
    const paths = [
      (await startPty()).path,
      '/dev/absent\nsinks: x',
      await device('Hello there, nothing to see\n'),
    ];
    const findings = await Promise.all(paths.map((path, index) => survey(path, index === 2 ? 3000 : 200)));
    expect(findings.map(({ problem }) => problem)).toEqual([
      expect.stringMatching(/said nothing/),
      expect.stringMatching(/is not there/),
      expect.stringMatching(/text with no reading/),
    ]);
    expect(Object.keys((await load(starterConfig(findings, false))).sources)).toEqual(['web']);
    expect(Object.keys((await load(starterConfig(findings, true))).sources)).toEqual([
      'board',
      'board2',
      'board3',
    ]);
  });
});

test('init makes its folder, and overwrites nothing', async () => {
  const folder = join(folderWith(), 'new', 'site');
  const args = ['init', folder, '--port', join(folder, 'no-port')];
  expect((await retegate(args)).status).toBe(0);
  writeFileSync(join(folder, 'retegate.yaml'), '# mine\n');
  expect(await retegate(args)).toMatchObject({ status: 1, stderr: expect.stringMatching(/exists already/) });
  expect(readFileSync(join(folder, 'retegate.yaml'), 'utf8')).toBe('# mine\n');
});
