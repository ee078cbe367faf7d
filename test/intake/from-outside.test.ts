import { expect, test } from 'vitest';
import { folderWith, jsonLines, retegate, startDaemon } from '../support/daemon.js';

test('a posted form gives its fields, and its key is not stored', async () => {
  const daemon = await startDaemon({ sources: { yard: { http: true } } });
  const headers = { 'content-type': 'application/x-www-form-urlencoded; charset=UTF-8' };
  for (const body of ['PASSKEY=0A1B2C&tempf=31.6', 'level=%2D4%2C5', '{"wind":2}']) {
    const response = await fetch(new URL('/sources/yard', daemon.url), { method: 'POST', headers, body });
    expect(response.status).toBe(200);
  }
  await daemon.stop();
  const stored = jsonLines((await daemon.run('export', '--json')).stdout);
  expect(stored.map(({ property, value }) => [property, value])).toEqual([
    ['tempf', 31.6],
    ['level', -4.5],
    ['wind', 2],
  ]);
});

test('`replay --readings` shows a dropped line, with the reason', async () => {
  const step = { at: '2026-03-10T12:00:00Z', source: 'board', payload: 'Door: open\r\n\r\n' };
  const cwd = folderWith({
    'retegate.yaml': { sources: { board: { serial: '/dev/ttyUSB0' } } },
    'in.ndjson': `${JSON.stringify(step)}\n`,
  });
  const { stdout } = await retegate(['replay', '--readings', 'in.ndjson'], { cwd });
  expect(stdout).toMatch(/^\S+ +dropped +board +- +it is no reading \(words\): "Door: open"\n$/);
});
