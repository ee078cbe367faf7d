/** The links in messages, from the daemon through real receivers and back. */
import { describe, expect, test } from 'vitest';
import { startDaemon } from '../support/daemon.js';
import { freePort } from '../support/ports.js';
import { hasProgram } from '../support/programs.js';
import { serve } from '../support/server.js';
import { startUpstream } from '../support/upstream.js';
import { hasNtfy, PATIENCE, startMailServer, startNtfy } from './receivers.js';

const alerts = { warm: { when: 'temperature > 8' } };

async function reachable(more = {}) {
  const listen = `127.0.0.1:${await freePort()}`;
  return { listen, url: `http://${listen}`, ...more };
}

describe.skipIf(!hasProgram('openssl'))('on call', () => {
  test.skipIf(!hasNtfy)(
    'the second person is called only for the alarm whose button the first did not tap',
    async () => {
      const [ntfy, mail] = await Promise.all([startNtfy(), startMailServer()]);
      const config = (after) => ({
        sources: { in: { http: true } },
        alerts,
        sinks: { ana: { ntfy: `${ntfy.url}/ana`, group: false }, ben: { ...mail.sink, after } },
        server,
      });
      const server = await reachable({ token: 'not-on-the-phone' });
      const daemon = await startDaemon(config('1h'));
      for (const fridge of ['fridge1', 'fridge2'])
        await daemon.post(`in/${fridge}`, { temperature: 9 }, { authorization: `Bearer ${server.token}` });
      const [{ title, actions }] = await ntfy.received('ana', 2);
      expect([title, actions]).toMatchObject([
        'Warning: warm (fridge1)',
        [{ action: 'http', label: 'Acknowledge', clear: true }],
      ]);

      await daemon.kill();
      await daemon.start();
      expect((await fetch(actions[0].url, { method: actions[0].method })).status).toBe(200);
      await daemon.kill();
      // This lets the hour run out.
      daemon.configure(config('1ms'));
      await daemon.start();

      const [{ headers }] = await mail.received(1);
      expect(headers.subject).toBe('Warning: warm (fridge2)');
      await expect
        .poll(async () => (await daemon.status()).sinks[1], PATIENCE)
        .toMatchObject({ delivered: 1, queued: 0 });
      expect(daemon.events().filter(({ kind }) => kind === 'acknowledged')).toMatchObject([
        { device: 'fridge1', by: 'ana' },
      ]);
    },
  );

  test("opening a mail's link changes nothing, and confirming it acknowledges with the note", async () => {
    const mail = await startMailServer();
    const served = await serve({ alerts, sinks: { ben: mail.sink }, server: await reachable() });
    await served.post('{"temperature":9}', `in/${encodeURIComponent('<b>fridge')}`);
    const [, link] = /\n\nAcknowledge: (\S+)$/.exec((await mail.received(1))[0].text);
    const acknowledged = () => served.daemon.status().alerts[0].acknowledged;

    await fetch(link, { method: 'HEAD' });
    const page = await (await fetch(link)).text();
    expect(page).toMatch(/&#60;b&#62;fridge.*<form method="post" /s);
    expect(page).not.toContain('<b>');
    expect(acknowledged()).toBeUndefined();

    // A proxy passes on its own name, and a page with no referrer sends no origin.
    const viaProxy = { Host: 'gateway.example.org', Origin: 'null' };
    const answer = await served.send(`POST ${new URL(link).pathname}`, viaProxy, 'note=stock+moved');
    expect(answer.status).toBe(200);
    expect(acknowledged()).toMatchObject({ by: 'ben', note: 'stock moved' });
    expect(await (await fetch(link, { method: 'POST' })).text()).toContain('Acknowledged already');
  });
});

async function withLinks(answer) {
  const chat = await startUpstream(answer);
  const sinks = { chat: { http: chat.url, body: '{links}', kinds: ['raised'] } };
  const served = await serve({
    alerts,
    sinks,
    server: await reachable({ token: 'key', public: ['/sources'] }),
  });
  return {
    served,
    read: (temperature) => served.post(JSON.stringify({ temperature })),
    async link(index) {
      await expect.poll(() => chat.requests.length, PATIENCE).toBeGreaterThan(index);
      return chat.requests[index].body.replace('Acknowledge: ', '');
    },
  };
}
const post = async (url, headers) => (await fetch(url, { method: 'POST', headers })).status;

test('a link acknowledges its own episode, even one that has cleared, and never the next', async () => {
  const { served, read, link } = await withLinks();
  await read(9);
  const first = await link(0);
  for (const temperature of [5, 9]) await read(temperature);
  expect(await link(1)).not.toBe(first);
  expect(served.daemon.status().unacknowledged).toHaveLength(1);
  expect([await post(first), await post(first)]).toEqual([200, 410]);
  expect(served.daemon.status()).toMatchObject({ unacknowledged: [], alerts: [{ acknowledged: undefined }] });
});

test('a link is no token, and one that is changed, cut or from another gateway does nothing', async () => {
  const [{ served, read, link }, other] = [await withLinks(), await withLinks()];
  await Promise.all([read(9), other.read(9)]);
  const [code, foreign] = [await link(0), await other.link(0)].map((url) => url.split('/').at(-1));
  const changed = code.slice(0, 5) + (code[5] === 'A' ? 'B' : 'A') + code.slice(6);
  for (const wrong of [changed, code.slice(0, -4), 'x', foreign])
    expect(await post(`${served.url}/ack/${wrong}`)).toBe(404);
  expect(await post(`${served.url}/alerts/warm/mute`, { authorization: `Bearer ${code}` })).toBe(401);
  await served.reloadServer({ url: undefined });
  expect(await post(`${served.url}/ack/${code}`)).toBe(404);
  expect(served.daemon.status().alerts[0].acknowledged).toBeUndefined();
});

test('status does not show a link that a receiver quotes in its refusal', async () => {
  const { served, read, link } = await withLinks(({ body }) => [400, {}, body]);
  await read(9);
  const code = (await link(0)).split('/').at(-1);
  await expect.poll(() => served.daemon.status().sinks[0].error, PATIENCE).toContain('/ack/***');
  expect(JSON.stringify(served.daemon.status())).not.toContain(code);
});
