import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadFiles } from '../../src/config/load.js';
import { folderWith } from '../support/daemon.js';

async function redactorFor(sink, environment) {
  const file = join(folderWith({ 'retegate.yaml': { sinks: { up: sink } } }), 'retegate.yaml');
  return (await loadFiles(file, { environment })).redact;
}

test.each(['Zq7%41xwPP9', 'ab%e9cd', 'a&b c/dé', `a${'\\'.repeat(24)}b`, 'eyJ-_.'.repeat(2000)])(
  'a key with any signs in it is hidden, as it is and as a URL or JSON spells it (%#)',
  async (K) => {
    const redact = await redactorFor({ http: 'http://localhost/', headers: { 'X-Key': '${K}' } }, { K });
    for (const quoted of [K, encodeURIComponent(K), JSON.stringify(K).slice(1, -1)])
      expect(redact(`bad ${quoted}!`)).toBe('bad ${K}!');
  },
);

test("a URL's host and segments are hidden by themselves, but not its ordinary words", async () => {
  const redact = await redactorFor(
    { http: '${URL}' },
    { URL: 'https://eo1x9.example.net/api/Xy12Zq/messages' },
  );
  expect(redact('ENOTFOUND eo1x9.example.net; no hook Xy12Zq for messages')).toBe(
    'ENOTFOUND ${URL}; no hook ${URL} for messages',
  );
});

test("a URL's password is hidden, and the text between a port and an e-mail address is not", async () => {
  const redact = await redactorFor({ http: 'http://localhost/' }, {});
  const answer = '{"see":"http://db:8086/docs","error":"missing","contact":"ops@example.org"}';
  expect([redact(answer), redact('at mqtt://me:p@ss@host')]).toEqual([answer, 'at mqtt://me:***@host']);
});
