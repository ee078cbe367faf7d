import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { nkeys } from '@nats-io/transport-node';
import { describe, expect, test } from 'vitest';
import { folderWith, writeFiles } from '../support/daemon.js';
import { hasProgram } from '../support/programs.js';
import {
  caughtUp,
  clientOf,
  collectorConfig,
  gatewayHere,
  natsFor,
  resultsIn,
  setupOf,
  siteOf,
} from './harness.js';

const SEEN = { seen: { each: 'level' } };
const sourceOf = (gateway) => gateway.status().sources[0];
const sinkOf = (gateway) => gateway.status().sinks[0];
const sender = (sink) => siteOf('north', '', { alerts: SEEN, sinks: { out: sink } });

function certificates() {
  const cwd = folderWith();
  const certify = (name, ...more) => {
    const fixed = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2'.split(' ');
    const own = ['-subj', `/CN=${name}`, '-keyout', `${name}.key`, '-out', `${name}.pem`];
    execFileSync('openssl', [...fixed, ...own, ...more], { cwd, stdio: 'ignore' });
  };
  certify('ca');
  certify('server', '-CA', 'ca.pem', '-CAkey', 'ca.key', '-addext', 'subjectAltName=IP:127.0.0.1');
  certify('client', '-CA', 'ca.pem', '-CAkey', 'ca.key');
  return (name) => join(cwd, name);
}

/** A server that trusts an operator, and the credentials file of a user of one of its accounts. */
function operatorFiles() {
  const [operator, account, user] = [nkeys.createOperator(), nkeys.createAccount(), nkeys.createUser()];
  const encoded = (data) => Buffer.from(data).toString('base64url');
  const jwt = (issuer, subject, type, more) => {
    const claims = {
      iss: issuer.getPublicKey(),
      sub: subject.getPublicKey(),
      nats: { type, version: 2, ...more },
    };
    const signed = [{ typ: 'JWT', alg: 'ed25519-nkey' }, claims]
      .map((part) => encoded(JSON.stringify(part)))
      .join('.');
    return `${signed}.${encoded(issuer.sign(Buffer.from(signed)))}`;
  };
  const free = { subs: -1, data: -1, payload: -1 };
  const system = nkeys.createAccount();
  const preloaded = [account, system].map(
    (each) =>
      `${each.getPublicKey()}: "${jwt(operator, each, 'account', { limits: { ...free, conn: -1, wildcards: true } })}"`,
  );
  const block = (name, text) => `-----BEGIN ${name}-----\n${text}\n------END ${name}------\n`;
  return folderWith({
    'nats.conf': `operator: "${jwt(operator, operator, 'operator')}"\nsystem_account: ${system.getPublicKey()}\nresolver: MEMORY\nresolver_preload: { ${preloaded.join(', ')} }`,
    'user.creds':
      block('NATS USER JWT', jwt(account, user, 'user', free)) +
      block('USER NKEY SEED', Buffer.from(user.getSeed())),
  });
}

describe.skipIf(!hasProgram('nats-server', 'openssl'))('NATS', () => {
  test('a source takes devices and properties from its subject, and comes back with the server', async () => {
    const nats = await natsFor();
    const gateway = await gatewayHere({
      sources: { bus: { nats: nats.url, subject: 'site.{device}.{property}' } },
      alerts: SEEN,
    });
    const publish = async (subject, payload) => {
      await expect.poll(() => sourceOf(gateway).state).toBe('up');
      (await clientOf(nats.url)).connection.publish(subject, payload);
    };
    await publish('site.tank.level', '4.5');
    await expect.poll(() => gateway.events).toMatchObject([{ device: 'tank', values: { level: 4.5 } }]);
    await nats.stop();
    await expect.poll(() => sourceOf(gateway).state).toBe('down');
    await nats.nodes[0].start();
    await publish('site.well.level', '7');
    await expect
      .poll(() => gateway.events.map(({ kind, device }) => device ?? kind))
      .toEqual(['tank', 'fault', 'cleared', 'well']);
  });

  test('a sink keeps a value to one word of its subject, and sets aside what is too large', async () => {
    const conf = folderWith({ 'nats.conf': 'max_payload: 400' });
    const nats = await natsFor(1, ['-c', join(conf, 'nats.conf')]);
    const { connection } = await clientOf(nats.url);
    const received = [];
    connection.subscribe('alerts.*', {
      callback: (_, message) => received.push([message.subject, message.json().values.level]),
    });
    await connection.flush();
    const gateway = await sender({ nats: nats.url, subject: 'alerts.{device}', rules: ['seen'] });
    gateway.send('a.b >', { level: 1 });
    gateway.send('tank', { level: 'x'.repeat(200) });
    gateway.send('tank', { level: 3 });
    await expect
      .poll(() => received)
      .toEqual([
        ['alerts.a%2Eb%20%3E', 1],
        ['alerts.tank', 3],
      ]);
    expect(sinkOf(gateway).setAside).toMatchObject([{ reason: expect.stringContaining('max_payload') }]);
  });

  test('a sink holds what it may not publish, and a source says that it may not subscribe', async () => {
    const conf = folderWith({
      'nats.conf':
        'authorization { users: [{ user: me, password: pw, permissions: { publish: "a", subscribe: "a" } }] }',
    });
    const nats = await natsFor(1, ['-c', join(conf, 'nats.conf')]);
    const denied = { nats: nats.url.replace('//', '//me:pw@'), subject: 'b' };
    const [out, into] = await Promise.all([sender(denied), gatewayHere({ sources: { bus: denied } })]);
    out.send('tank', { level: 1 });
    await expect
      .poll(() => sinkOf(out))
      .toMatchObject({ queued: 1, delivered: 0, error: expect.stringContaining('permissions') });
    await expect.poll(() => sourceOf(into).error).toContain('permissions');
    expect(JSON.stringify([out.status(), into.status()])).not.toContain('pw@');
  });

  test('a sink sets aside an event whose subject is denied, once another gets through', async () => {
    const conf = folderWith({
      'nats.conf': 'authorization { users: [{ user: me, password: pw, permissions: { publish: "tank" } }] }',
    });
    const nats = await natsFor(1, ['-c', join(conf, 'nats.conf')]);
    const gateway = await sender({
      nats: nats.url.replace('//', '//me:pw@'),
      subject: '{device}',
      rules: ['seen'],
    });
    gateway.send('well', { level: 1 });
    gateway.send('tank', { level: 2 });
    await expect
      .poll(() => sinkOf(gateway))
      .toMatchObject({ queued: 0, delivered: 1, setAside: [{ event: { device: 'well' } }] });
  });

  test('a token and a credentials file log in', async () => {
    const folder = operatorFiles();
    const [byToken, byCreds] = await Promise.all([
      natsFor(1, ['--auth', 'secret']),
      natsFor(1, ['-c', join(folder, 'nats.conf')]),
    ]);
    for (const login of [
      { nats: byToken.url, token: 'secret' },
      { nats: byCreds.url, creds: join(folder, 'user.creds') },
    ]) {
      const gateway = await gatewayHere({
        sources: { with: { ...login, subject: 'a' }, without: { nats: login.nats, subject: 'a' } },
      });
      await expect
        .poll(() => gateway.status().sources)
        .toMatchObject([{ state: 'up' }, { error: expect.stringContaining('refused the login') }]);
    }
  });

  test('a fleet runs over TLS with client certificates and a password, and each slip is explained', async () => {
    const file = certificates();
    writeFiles(file(''), { password: 'p@ss\n' });
    const tls = [
      '--tlsverify',
      '--tlscert',
      file('server.pem'),
      '--tlskey',
      file('server.key'),
      '--tlscacert',
      file('ca.pem'),
    ];
    const [secure, plain] = await Promise.all([
      natsFor(1, [...tls, '--user', 'me', '--pass', 'p@ss']),
      natsFor(),
    ]);
    const login = {
      nats: secure.url.replace('nats:', 'tls:'),
      username: 'me',
      password_file: file('password'),
      ca: file('ca.pem'),
      cert: file('client.pem'),
    };
    const client = { ...login, key: file('client.key') };
    const [, site, collector] = await Promise.all([
      gatewayHere({
        fleet: { ...login, cert_key: client.key, name: 'farms', partitions: 1 },
        alerts: SEEN,
      }).then(caughtUp),
      siteOf('north', '', { sinks: { up: { ...client, fleet: 'farms', readings: true } } }),
      gatewayHere({ ...collectorConfig(), sources: { farms: { ...client, fleet: 'farms' } } }),
    ]);
    site.send('tank', { level: 2 });
    await expect
      .poll(() => resultsIn(collector.events))
      .toMatchObject([{ gateway: 'north', device: 'tank' }]);

    const slips = [
      [{ ca: undefined }, /is not trusted; .*`ca`/],
      [{ cert: undefined, key: undefined }, /client certificate/],
      [{ password_file: file('ca.key') }, /refused the login/],
      [{ ca: file('lost.pem') }, /the `ca` .*lost.pem cannot be read/],
      [
        { nats: plain.url.replace('nats:', 'tls:'), ca: undefined, cert: undefined, key: undefined },
        /offers no TLS/,
      ],
      [{ fleet: 'farm' }, /there is no fleet "farm"/],
    ];
    const sources = Object.fromEntries(
      slips.map(([slip], index) => [`s${index}`, { ...client, fleet: 'farms', ...slip }]),
    );
    const gateway = await gatewayHere({ sources });
    await expect
      .poll(() => gateway.status().sources.map(({ error }) => error))
      .toEqual(slips.map(([, text]) => expect.stringMatching(text)));
  });

  test('a collector tells of results that left their stream before it had them', async () => {
    const nats = await natsFor();
    const { streams, connection } = await clientOf(nats.url);
    await streams.add({ name: 'retegate-farms-results', subjects: ['retegate.farms.results'] });
    const result = (sequence) => ({
      id: `farms-x-0-${sequence}-0`,
      time: new Date().toISOString(),
      gateway: 'north',
      rule: 'r',
      kind: 'match',
    });
    const publish = (...events) => connection.request('retegate.farms.results', JSON.stringify(events));
    for (const sequences of [[1, 2], [1], [3], [2, 3, 4]]) await publish(...sequences.map(result));
    await streams.deleteMessage('retegate-farms-results', 3);
    const collector = await gatewayHere(collectorConfig(nats.url));
    await expect
      .poll(() => collector.events.map(({ id, message }) => message ?? id))
      .toEqual([
        result(1).id,
        result(2).id,
        expect.stringContaining('messages 3 to 3 left their stream'),
        result(3).id,
        result(4).id,
      ]);
  });
});

test.each([
  ['sources', { nats: 'mqtt://a', subject: 'a' }, /begin nats:\/\/ or tls:\/\//],
  ['sources', { nats: 'nats://a' }, /needs `fleet` or `subject`/],
  ['sources', { nats: 'nats://a', subject: 'a.b*' }, /whole word/],
  ['sources', { nats: 'nats://a', subject: 'a', fleet: 'f' }, /give `fleet` or `subject`/],
  ['sinks', { nats: 'nats://a', subject: 'a.*' }, /holds no \* or >/],
  ['sinks', { nats: 'nats://a', subject: 'a', token: 't', creds: 'c' }, /`token` or `creds`, not both/],
  ['sinks', { nats: 'nats://a', fleet: 'f', format: 'trig' }, /leave out `format`/],
])('%s: %j is refused', async (section, options, reason) => {
  await expect(setupOf({ [section]: { bus: options } })).rejects.toThrow(reason);
});
