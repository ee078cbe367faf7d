import { expect, test } from 'vitest';
import { rawRequest } from '../support/raw-http.js';
import { ECHO_RULE, serve } from '../support/server.js';

const bearer = (token) => ({ Authorization: `Bearer ${token}` });

test.each(['/', '/api', '/api/v1', '/api/v1/session'])(
  'the public prefix %s gives nobody the cookie that stands for the token',
  async (prefix) => {
    const served = await serve({ server: { token: 'sesame', public: [prefix] } });
    for (const headers of [{}, bearer('guess')]) {
      const refused = await served.send('POST /api/v1/session', headers, '');
      expect(refused.status).toBe(401);
      expect(refused.headers).not.toHaveProperty('set-cookie');
    }
    const { headers } = await served.send('POST /api/v1/session', bearer('sesame'), '');
    const Cookie = headers['set-cookie'].split(';')[0];
    expect((await served.send('POST /sources/in', { Cookie }, '1')).status).toBe(200);
  },
);

const ENDLESS = ['/api/v1/live', '/events/sse', '/events/stream', '/streams/in/priority'];

test('a new token closes the pages, subscriptions and uploads of the old one', async () => {
  const served = await serve({ server: { token: 'old' } }, ECHO_RULE);
  const { headers } = await served.send('POST /api/v1/session', bearer('old'), '');
  const upload = { 'Content-Type': 'application/ztreamy-stream', 'Transfer-Encoding': 'chunked' };
  const waiting = [
    rawRequest(served.url, 'GET /events/long-polling', bearer('old')),
    rawRequest(served.url, 'POST /streams/in/publish-cont', { ...bearer('old'), ...upload }),
  ];
  const open = [await served.open('/api/v1/live', { Cookie: headers['set-cookie'].split(';')[0] })];
  for (const path of ENDLESS) open.push(await served.open(path, bearer('old')));
  expect(open.map(({ status }) => status)).toEqual([200, 200, 200, 200, 200]);

  await served.reloadServer({ token: 'new' });
  await served.send('POST /sources/in', bearer('new'), '4711');
  for (const request of [...open, ...waiting]) expect((await request.closed).text).not.toContain('4711');
});

test.each([
  ['a token is set', {}, { token: 'sesame' }, {}],
  ['its prefix is no longer public', { token: 'sesame', public: ['/events'] }, { public: [] }, {}],
  [
    'its origin is no longer listed',
    { origins: ['https://a.example'] },
    { origins: [] },
    { Origin: 'https://a.example' },
  ],
])('a subscription is closed when %s', async (_, server, changed, headers) => {
  const served = await serve({ server });
  const subscription = await served.open('/events/sse', headers);
  expect(subscription.status).toBe(200);
  await served.reloadServer(changed);
  await subscription.closed;
});

test('a subscription that is still allowed outlasts a reload', async () => {
  const served = await serve({ server: { token: 'old', public: ['/events'] } }, ECHO_RULE);
  const subscription = await served.open('/events/sse');
  await served.reloadServer({ token: 'new' });
  await served.send('POST /sources/in', bearer('new'), '4711');
  await expect.poll(() => subscription.text).toContain('4711');
});
