import { expect, test } from 'vitest';
import { folderWith, jsonLines, retegate, startDaemon, writeFiles } from '../support/daemon.js';

test('what `export` writes replays to the very same readings, odd names and calibrated values too', async () => {
  const properties = { level: { scale: 0.5, unit: 'C' }, twice: { compute: 'level * 2' } };
  const daemon = await startDaemon({ sources: { in: { http: true, properties } } });
  const ts = Date.now() - 60_000;
  const messages = [
    { device: '=SUM(A1)', level: 3, note: '+1,5', ts },
    { device: ' a;"b", c ', note: "'quoted'\nand long", code: 'NA', date: '13/03/2026', ts: ts - 5000 },
    [
      { device: 'Kühlraum', open: true, tiny: -1.25e-9 },
      { device: 'Kühlraum', open: true },
    ],
  ];
  for (const message of messages) {
    const response = await fetch(new URL('/sources/in', daemon.url), {
      method: 'POST',
      body: JSON.stringify(message),
    });
    expect(response.status).toBe(200);
  }
  await daemon.stop();

  const stored = jsonLines((await daemon.run('export', '--json')).stdout);
  writeFiles(daemon.folder, { 'export.csv': (await daemon.run('export')).stdout });
  const replayed = jsonLines(
    (await daemon.run('replay', '--json', '--readings', '--source', 'in', 'export.csv')).stdout,
  );
  expect(stored).toHaveLength(9);
  expect(
    replayed.map(({ time, device, property, value, unit }) => ({ time, device, property, value, unit })),
  ).toEqual(stored);
});

test('an export with no rows is said to be empty, and does not pass for a quiet week', async () => {
  const cwd = folderWith({ 'week.csv': 'time,device,property,value,unit\n' });
  const outcome = await retegate(['replay', '--readings', 'week.csv'], { cwd });
  expect(outcome).toEqual({ status: 0, stdout: '', stderr: expect.stringContaining('week.csv has nothing') });
});
