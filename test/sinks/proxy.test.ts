import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { describe, expect, it, onTestFinished } from 'vitest';
import { sinkOptions } from '../../src/sinks/checks.js';
import { makeCertificates } from '../support/certificates.js';
import { startDaemon } from '../support/daemon.js';
import { alert, startDelivery } from '../support/delivery.js';
import { hasProgram } from '../support/programs.js';
import { startUpstream } from '../support/upstream.js';

const LOGIN = `Basic ${btoa('me:p@ss')}`;

async function listening(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `127.0.0.1:${server.address().port}`;
}

/** A forward proxy to the loopback that wants a login. `asked` holds each request's first line. */
async function startProxy() {
  const proxy = { asked: [], tunnels: 0, silent: false };
  const server = createServer((incoming, response) => {
    const {
      method,
      url,
      headers: { 'proxy-authorization': login, ...headers },
    } = incoming;
    proxy.asked.push(`${method} ${url}`);
    if (login !== LOGIN) return response.writeHead(407).end();
    incoming.pipe(
      request(url, { method, headers }, (answer) => answer.pipe(response.writeHead(answer.statusCode))),
    );
  }).on('connect', ({ url, headers }, socket) => {
    proxy.asked.push(`CONNECT ${url}`);
    proxy.tunnels++;
    socket.on('close', () => proxy.tunnels--);
    if (proxy.silent) return socket.resume().on('end', () => socket.destroy());
    if (headers['proxy-authorization'] !== LOGIN) return socket.end('HTTP/1.1 407 No\r\n\r\n');
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, connect(Number(url.split(':')[1]), '127.0.0.1'), socket, () => {});
  });
  const address = await listening(server);
  return Object.assign(proxy, { right: `http://me:p%40ss@${address}`, wrong: `http://me:no@${address}` });
}

describe('an HTTP sink with `proxy`', () => {
  it('sends to an http address through it, and names the key when the login is wrong', async () => {
    const [proxy, upstream] = [await startProxy(), await startUpstream()];
    const http = `${upstream.url}/events?site=1`;
    const rig = startDelivery({ up: { http, proxy: proxy.wrong } }, { real: true });
    const events = await rig.emit({ ...alert('raised'), message: '9 °C' });
    await expect.poll(() => rig.status('up').error).toMatch(/407.*`proxy`/);
    await rig.reload({ up: { http, proxy: proxy.right } });
    await expect.poll(upstream.events).toEqual(events);
    expect(proxy.asked).toEqual([`POST ${http}`, `POST ${http}`]);
  });

  it.skipIf(!hasProgram('openssl'))(
    'tunnels to an https address, and still checks its certificate',
    async () => {
      const folder = makeCertificates();
      onTestFinished(() => rmSync(folder, { recursive: true }));
      const [cert, key] = ['server.pem', 'server.key'].map((name) => readFileSync(join(folder, name)));
      const seen = [];
      const address = await listening(
        createSecureServer({ cert, key }, ({ headers }, response) => {
          seen.push(headers);
          response.end();
        }),
      );
      const [proxy, http, ca] = [await startProxy(), `https://${address}`, join(folder, 'ca.pem')];
      const sinks = {
        known: { http, ca, proxy: proxy.right },
        unknown: { http, proxy: proxy.right },
        wrong: { http, ca, proxy: proxy.wrong },
      };
      const rig = startDelivery(sinks, { real: true });
      await rig.emit(alert('raised'));
      await expect.poll(() => rig.status('known').delivered).toBe(1);
      await expect.poll(() => rig.status('unknown').error).toMatch(/authority as `ca`/);
      await expect.poll(() => rig.status('wrong').error).toMatch(/the proxy answered HTTP 407.*`proxy`/);
      expect(proxy.asked).toEqual(Array(3).fill(`CONNECT ${address}`));
      expect(seen.map((headers) => headers['proxy-authorization'])).toEqual([undefined]);
    },
  );

  it('leaves no connection open to a proxy that keeps silent', async () => {
    const [proxy, upstream] = [Object.assign(await startProxy(), { silent: true }), await startUpstream()];
    const http = upstream.url.replace('http', 'https');
    const rig = startDelivery({ up: { http, proxy: proxy.right } }, { real: true });
    await rig.emit(alert('raised'));
    await expect.poll(() => proxy.tunnels).toBe(1);
    await rig.pass(10_000);
    await expect.poll(() => [proxy.tunnels, rig.status('up').error]).toEqual([0, 'no answer in time']);
  });

  it('shows no password that the proxy quotes', async () => {
    const quoting = await startUpstream(({ headers: { 'proxy-authorization': login } }) => [
      400,
      {},
      `quoted: ${login} ${atob(login.slice(6))}`,
    ]);
    const proxy = quoting.url.replace('//', '//me:zzsecret@');
    const daemon = await startDaemon({
      sources: { in: { http: true } },
      alerts: { warm: { when: 't > 8' } },
      sinks: { up: { http: quoting.url, proxy } },
    });
    await daemon.post('in', { t: 9 });
    await expect.poll(() => daemon.events().at(-1)?.message).toContain('quoted: Basic');
    const shown = JSON.stringify([daemon.events(), daemon.log, await daemon.status()]);
    expect(shown).not.toMatch(new RegExp(`zzsecret|${btoa('me:zzsecret')}`));
  });

  it.each(['proxy:3128', 'socks5://proxy', 'http://me:50%@proxy', 'http://me:a#b@proxy'])(
    'is refused with %s',
    (proxy) => {
      expect(sinkOptions.safeParse({ http: 'http://127.0.0.1', proxy }).error.issues).toMatchObject([
        { path: ['proxy'], message: expect.stringContaining('expected a URL') },
      ]);
    },
  );
});
