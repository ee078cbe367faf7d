import { afterEach, expect, test, vi } from 'vitest';

const flags = vi.hoisted(() => []);
vi.mock('node:v8', () => ({ setFlagsFromString: (flag) => flags.push(flag) }));

async function loadCodeUnder(options) {
  flags.length = 0;
  vi.stubEnv('NODE_OPTIONS', options).resetModules();
  return (await import('../../src/model/code-loading.js')).loadCode;
}
afterEach(() => vi.unstubAllEnvs());

test('the optimiser is on again when the last of several imports has ended, even in failure', async () => {
  const loadCode = await loadCodeUnder('');
  let fail;
  const slow = loadCode(() => new Promise((_, reject) => (fail = reject)));
  expect(await loadCode(async () => 'module')).toBe('module');
  expect(flags).toEqual(['--no-turbofan']);
  fail(new Error('not installed'));
  await expect(slow).rejects.toThrow('not installed');
  expect(flags).toEqual(['--no-turbofan', '--turbofan']);
});

test('an optimiser that the user has turned off is left so', async () => {
  const loadCode = await loadCodeUnder('--jitless');
  expect(await loadCode(async () => 'module')).toBe('module');
  expect(flags).toEqual([]);
});
