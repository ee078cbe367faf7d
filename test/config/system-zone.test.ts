import { afterEach, expect, test, vi } from 'vitest';
import { systemZone } from '../../src/config/system-zone.js';

afterEach(() => vi.unstubAllEnvs());

const asIntlNames = (timeZone?) => new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;

test("the system's zone is the one that Intl finds", () => {
  expect(asIntlNames(systemZone())).toBe(asIntlNames());
});

test('TZ wins over /etc/localtime', () => {
  vi.stubEnv('TZ', 'Pacific/Chatham');
  expect(systemZone()).toBe('Pacific/Chatham');
});
