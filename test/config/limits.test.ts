import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { allLimits, defaultText, limitsSchema } from '../../src/config/limits.js';

const source = new URL('../../src/', import.meta.url);

test("every folder's limits are keys of the configuration, and no two folders share one", async () => {
  const files = readdirSync(source)
    .filter((folder) => folder !== 'config')
    .map((folder) => new URL(`${folder}/limits.ts`, source))
    .filter((file) => existsSync(file));
  const modules = await Promise.all(files.map((file) => import(file.pathname)));
  const keys = modules.flatMap(Object.values).flatMap(Object.keys);
  expect(keys.sort()).toEqual(Object.keys(allLimits).sort());
});

test('a default, written as the manual writes it, is that default', () => {
  const written = Object.entries(allLimits).map(([key, limit]) => [
    key,
    limit.unit === 'count' ? limit.default : defaultText(limit),
  ]);
  expect(limitsSchema.parse(Object.fromEntries(written))).toEqual(limitsSchema.parse({}));
});

test('the manual lists each limit with its default', () => {
  const manual = readFileSync(new URL('../docs/reference/configuration.md', source), 'utf8');
  const rows = manual.split('\n## Limits\n')[1].matchAll(/^\| `(\w+)` +\| (\S+)/gm);
  expect(Object.fromEntries(Array.from(rows, ([, key, written]) => [key, written]))).toEqual(
    Object.fromEntries(Object.entries(allLimits).map(([key, limit]) => [key, defaultText(limit)])),
  );
});
