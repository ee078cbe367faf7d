import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { allLimits, defaultText, limitsSchema } from '../../src/config/limits.js';

const source = new URL('../../src/', import.meta.url);

test("every folder's limits are keys of the configuration, and no two folders share one", async () => {
  const files = readdirSync(source, { recursive: true })
    .filter((file) => /[/-]limits\.ts$/.test(file) && file !== 'config/limits.ts')
    .map((file) => new URL(file, source));
  const modules = await Promise.all(files.map((file) => import(file.pathname)));
  const keys = modules
    .flatMap(Object.values)
    .flatMap((table) => (Array.isArray(table) ? [] : Object.keys(table)));
  expect(keys.sort()).toEqual(Object.keys(allLimits).sort());
});

test('a default, written as the manual writes it, is that default', () => {
  const written = Object.entries(allLimits).map(([key, limit]) => [
    key,
    limit.unit === 'count' ? limit.default : defaultText(limit),
  ]);
  expect(limitsSchema.parse(Object.fromEntries(written))).toEqual(limitsSchema.parse({}));
});

test("the manual's table of limits is up to date (`npm run schema` rewrites it)", () => {
  const manual = readFileSync(new URL('../docs/reference/limits.md', source), 'utf8');
  const [, , ...rows] = manual.match(/^\|.*/gm);
  const cellsOf = (row) =>
    row
      .split('|')
      .slice(1, -1)
      .map((cell) => cell.trim());
  expect(rows.map(cellsOf)).toEqual(
    Object.entries(allLimits).map(([key, limit]) => [`\`${key}\``, defaultText(limit), limit.means]),
  );
});
