import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { StoreReader } from '../../src/store/reader.js';
import { startDaemon } from '../support/daemon.js';
import { freePort } from '../support/ports.js';
import { nativeEvent } from '../support/raw-http.js';
import { startUpstream } from '../support/upstream.js';

const site = { sources: { in: { http: true } }, alerts: { warm: { when: 't > 8' } } };
const faults = (daemon) => daemon.events().filter(({ kind }) => kind === 'fault');

/** All that a daemon shows, sends and stores, as one text. It stops the daemon. */
async function everythingOf(daemon, witness) {
  const page = await (await fetch(`${daemon.url}/api/v1/status`)).text();
  const status = (await daemon.run('status')).stdout;
  await daemon.stop();
  // Rows of state may be deflated on the disk, where a search of the bytes would miss them.
  const reader = StoreReader.open(daemon.state);
  const rows = ['delivery.aside', 'delivery.addresses', 'gateway.bookmarks'].flatMap((section) => [
    ...reader.read(section),
  ]);
  reader.close();
  const files = readdirSync(daemon.state).map((name) => readFileSync(join(daemon.state, name), 'latin1'));
  return [page, status, daemon.log, JSON.stringify(rows), ...files, ...witness.bodies()].join('\n');
}

test('what a server quotes of a request reaches no fault, log, status or stored file', async () => {
  const quoting = await startUpstream(({ url, headers }) => {
    const quotes = [url, url.replaceAll('/', '\\/'), encodeURIComponent(url), headers.authorization];
    return [400, {}, `no such hook: ${quotes.join(' ')} ${url.repeat(20)}`];
  });
  const witness = await startUpstream();
  const env = { HOOK: 'T0ab/zzpart', WHOLE: `${quoting.url}/hooks/zzwhole?k=zzq1`, KEY: 'zzkey é' };
  const rules = ['warm'];
  const sinks = {
    part: { http: `${quoting.url}/hooks/\${HOOK}`, rules },
    whole: { http: '${WHOLE}', rules },
    query: { http: `${quoting.url}/?k=\${KEY}&token=zzwritten`, rules },
    header: { http: quoting.url, headers: { Authorization: 'Bearer zzwrittentoken' }, rules },
    login: { http: quoting.url.replace('//', '//me:zzpassword@'), rules },
    witness: { http: witness.url },
  };
  const daemon = await startDaemon({ ...site, sinks }, { env });
  await daemon.post('in', { t: 9 });
  await expect.poll(() => witness.events().filter(({ kind }) => kind === 'fault')).toHaveLength(5);

  expect(faults(daemon).find(({ values }) => values.sink === 'part').message).toContain(
    'HTTP 400 no such hook: /hooks/${HOOK} ',
  );
  const everything = await everythingOf(daemon, witness);
  expect(everything.match(/.{0,40}zz(part|whole|q1|key|writ|pass).{0,40}/g)).toBeNull();
  expect(everything).not.toContain(btoa('me:zzpassword'));
});

test('an address with a key in its path is not shown, whether it is up or down', async () => {
  const stream = await startUpstream(() => [
    200,
    { 'content-type': 'application/ztreamy-stream' },
    nativeEvent('e1', '4'),
  ]);
  const witness = await startUpstream();
  const nobody = `127.0.0.1:${await freePort()}`;
  const config = {
    ...site,
    sources: {
      ...site.sources,
      up: { ztreamy: `${stream.url}/\${KEY}/stream` },
      gone: { ztreamy: `http://${nobody}/\${KEY}/stream` },
      broker: { mqtt: `ws://${nobody}/\${KEY}` },
    },
    sinks: { lamp: { mqtt: `ws://${nobody}/\${KEY}`, rules: ['warm'] }, witness: { http: witness.url } },
    limits: { sink_outage: '1ms' },
  };
  const daemon = await startDaemon(config, { env: { KEY: 'zzkey' } });
  await daemon.post('in', { t: 9 });
  await expect.poll(() => witness.events().filter(({ kind }) => kind === 'fault')).toHaveLength(3);

  for (const { message } of faults(daemon)) expect(message).toContain(`${nobody}/\${KEY}`);
  expect(stream.requests.at(-1).url).toBe('/zzkey/stream?last-seen=e1');
  expect((await everythingOf(daemon, witness)).match(/.{0,40}zzkey.{0,40}/g)).toBeNull();
});

test('only its owner can read a recording', async () => {
  const daemon = await startDaemon(site, { args: ['--record', 'input.ndjson'] });
  expect(statSync(join(daemon.folder, 'input.ndjson')).mode & 0o777).toBe(0o600);
});
