import { expect, test } from 'vitest';
import { createLog } from '../../src/host/log.js';

test('a flood is cut short, and a later line says how much was left out', async () => {
  const lines = [];
  const log = createLog({ stream: { write: (line) => lines.push(JSON.parse(line)) } });
  let written = 0;
  while (written++ < 9999) log.warn({}, 'again');
  expect(lines.length).toBeLessThan(300);
  await expect.poll(() => (log.warn({}, 'later'), written++, lines.at(-1).msg)).toBe('later');
  expect(lines.reduce((sum, { omitted = 0 }) => sum + omitted + 1, 0)).toBe(written - 1);
});
