import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadFiles } from '../../src/config/load.js';
import { folderWith, writeFiles } from '../support/daemon.js';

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

test.each([
  ['cut short', 'Xk29fjQp0aLm77Zr', 'Xk29fjQp0aLm7'],
  ['cut shorter, with a mark', 'Xk29fjQp0aLm77Zr', 'Xk29f', '…'],
  ['without its beginning', 'Xk29fjQp0aLm77Zr', 'fjQp0aLm77Zr'],
  ['in capitals', 'Xk29fjQp0aLm77Zr', 'XK29FJQP0ALM77ZR'],
  ['as a host name', 'Xk29f', 'xk29f'],
  ['in base64', 'sesame', 'c2VzYW1l'],
  ['in HTML', `a<b>"c'`, 'a&lt;b&gt;&quot;c&#39;'],
  ["in Python's JSON", 'kühl', 'k\\u00fchl'],
  ["in Go's JSON", 'a&b<c', 'a\\u0026b\\u003cc'],
  ['as Latin-1', 'kühl', 'kÃ¼hl'],
])('a secret is hidden when it is quoted %s', async (_, K, quoted, after = '!') => {
  const redact = await redactorFor({ http: 'http://localhost/', headers: { 'X-Key': '${K}' } }, { K });
  expect(redact(`bad ${quoted}${after}`)).toBe(`bad \${K}${after}`);
});

test('a password is hidden after its file has changed, and so is the one before', async () => {
  const folder = folderWith({ password: 'first-word\n' });
  const sink = { mqtt: 'mqtt://localhost', username: 'me', password_file: join(folder, 'password') };
  const redact = await redactorFor(sink, {});
  writeFiles(folder, { password: 'next-word\r\n' });
  expect(redact('not first-word, nor next-word')).toBe('not ***, nor ***');
});

test('every password that a file has held stays hidden, since a connection may still use it', async () => {
  const folder = folderWith({ password: 'first-word\n' });
  const sink = { mqtt: 'mqtt://localhost', username: 'me', password_file: join(folder, 'password') };
  const redact = await redactorFor(sink, {});
  for (const password of ['second-word', 'third-word', 'fourth-word']) {
    writeFiles(folder, { password });
    expect(redact(`${password} is not second-word`)).toBe('*** is not ***');
  }
});

test.each([
  [{ Authorization: 'Bearer opensesame' }, {}],
  [{ Authorization: '${K}' }, { K: 'Token opensesame' }],
  [{ Cookie: 'theme=on; session=opensesame' }, {}],
])(
  'a credential is hidden when it is quoted without the rest of its header: %j',
  async (headers, variables) => {
    const redact = await redactorFor({ http: 'http://localhost/', headers }, variables);
    expect(redact('no session for opensesame')).toBe('no session for ***');
  },
);

test('a secret that was pasted with a space after it is hidden without the space', async () => {
  const redact = await redactorFor({ http: 'http://localhost/${K}' }, { K: 'opensesame ' });
  expect(redact('no hook "opensesame"')).toBe('no hook "${K}"');
});

test("a variable's name is shown whole, though it holds another secret", async () => {
  const sink = { mqtt: 'mqtt://localhost', username: '${LOGIN}', password: '${COLD_PASSWORD}' };
  const redact = await redactorFor(sink, { LOGIN: 'COLD', COLD_PASSWORD: 'opensesame' });
  expect(redact('COLD gave opensesame')).toBe('${LOGIN} gave ${COLD_PASSWORD}');
});

test('a duration or a name from a variable is no secret', async () => {
  const sink = { serial: '${PORT}', baud: '${BAUD}', expire: '${LIFE}' };
  const redact = await redactorFor(sink, { PORT: '/dev/ttyUSB0', BAUD: '9600', LIFE: '1h30m' });
  expect(redact('/dev/ttyUSB0 at 9600 for 1h30m')).toBe('/dev/ttyUSB0 at 9600 for 1h30m');
});
