import { execFileSync } from 'node:child_process';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { makeCertificates } from '../support/certificates.js';
import { startMosquitto } from '../support/mosquitto.js';
import { freePort } from '../support/ports.js';
import { hasProgram } from '../support/programs.js';
import { watch } from './harness.js';

describe.skipIf(!hasProgram('mosquitto', 'mosquitto_passwd', 'openssl'))('an MQTT source as deployed', () => {
  let folder;
  const file = (name) => join(folder, name);

  beforeAll(() => {
    folder = makeCertificates();
    execFileSync('mosquitto_passwd', ['-b', '-c', file('passwords'), 'me', 'p@ss:word']);
  });
  afterAll(() => rmSync(folder, { recursive: true }));

  const tls = () => [
    `cafile ${file('ca.pem')}`,
    `certfile ${file('server.pem')}`,
    `keyfile ${file('server.key')}`,
  ];

  async function brokerWith(...settings) {
    const port = await freePort();
    const broker = await startMosquitto({ settings: [`listener ${port} 127.0.0.1`, ...settings] });
    return { ...broker, at: `127.0.0.1:${port}` };
  }

  async function expectFlow(broker, source) {
    await expect.poll(() => source.state).toBe('up');
    await broker.publish('t', '21.5');
    await expect.poll(source.payloads).toEqual(['21.5']);
    source.commit();
    await source.stop();
  }

  async function expectRefusal(options, words) {
    const source = watch(options);
    await expect.poll(() => source.state).toMatch(words);
    await source.stop();
  }

  test('trusts a private authority only when given it, and shows a client certificate', async () => {
    const broker = await brokerWith(...tls(), 'require_certificate true', 'use_identity_as_username true');
    const options = { mqtt: `mqtts://${broker.at}`, ca: file('ca.pem') };
    await expectRefusal({ mqtt: options.mqtt }, /is not trusted; give its authority's file as `ca`/);
    await expectRefusal(options, /wants a client certificate|hung up/);
    await expectRefusal({ ...options, ca: file('absent.pem') }, /the `ca` .*absent.pem cannot be read/);
    await expectRefusal({ mqtt: `mqtts://127.0.0.1:${broker.port}` }, /whether it wants TLS/);
    await expectRefusal({ mqtt: `mqtt://${broker.at}` }, /whether it wants TLS/);
    await expectFlow(broker, watch({ ...options, cert: file('client.pem'), key: file('client.key') }));
  });

  test('logs in with a password from the URL, a key, or a file that is put right meanwhile', async () => {
    const broker = await brokerWith(`password_file ${file('passwords')}`);
    await expectFlow(broker, watch({ mqtt: `mqtt://me:${encodeURIComponent('p@ss:word')}@${broker.at}` }));
    const options = { mqtt: `mqtt://${broker.at}`, username: 'me' };
    await expectFlow(broker, watch({ ...options, password: 'p@ss:word' }));
    writeFileSync(file('secret'), 'wrong-one\n');
    const source = watch({ ...options, password_file: file('secret') });
    await expect.poll(() => source.state).toMatch(/refused the login; check `username` and `password`/);
    writeFileSync(file('secret'), 'p@ss:word\r\n');
    await expectFlow(broker, source);
    expect(JSON.stringify([source.states, source.status()])).not.toMatch(/wrong-one|p@ss/);
  });

  test.each(['ws', 'wss'])('connects over %s, and its acknowledgements arrive', async (scheme) => {
    const secure = scheme === 'wss';
    const broker = await brokerWith(
      'protocol websockets',
      'socket_domain ipv4',
      'allow_anonymous true',
      ...(secure ? tls() : []),
    );
    const options = { mqtt: `${scheme}://${broker.at}/mqtt`, ...(secure && { ca: file('ca.pem') }) };
    await expectRefusal({ mqtt: `${scheme}://127.0.0.1:${await freePort()}` }, /nothing listens/);
    if (secure) await expectRefusal({ mqtt: options.mqtt }, /is not trusted/);
    await expectFlow(broker, watch(options));
    await expectFlow(broker, watch(options));
  });
});
