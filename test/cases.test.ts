import { relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { loadSetup } from '../src/daemon/setup.js';
import { findCases, runCase } from '../src/replay/cases.js';

const root = fileURLToPath(new URL('..', import.meta.url));
const folders = ['test/cases', 'config'].flatMap((folder) => findCases(root + folder));

test.each(folders.map((folder) => [relative(root, folder), folder]))('%s', async (_name, folder) => {
  expect(await runCase(folder, (file) => loadSetup(file, { offline: true }))).toEqual({
    missing: [],
    unexpected: [],
  });
});
