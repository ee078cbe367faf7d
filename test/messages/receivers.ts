/** A real ntfy server and a real SMTP server, each for one test. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { SMTPServer } from 'smtp-server';
import { expect, onTestFinished } from 'vitest';
import { NTFY } from '../../scripts/ntfy.js';
import { makeCertificates } from '../support/certificates.js';
import { folderWith, jsonLines } from '../support/daemon.js';
import { freePort, isListening } from '../support/ports.js';

export const PATIENCE = { timeout: 20_000 };
export const hasNtfy = existsSync(NTFY);

/** `settings` are those of its `server.yml`. */
export async function startNtfy(settings = {}, headers = {}) {
  const port = await freePort();
  const folder = folderWith({ 'server.yml': { 'listen-http': `127.0.0.1:${port}`, ...settings } });
  const child = spawn(NTFY, ['serve', '--config', 'server.yml'], { cwd: folder, stdio: 'ignore' });
  onTestFinished(() => void child.kill('SIGKILL'));
  await expect.poll(() => isListening(port), PATIENCE).toBe(true);
  const url = `http://127.0.0.1:${port}`;
  /** All that a phone which subscribes to the topic is sent. */
  const sent = async (topic) =>
    jsonLines(await (await fetch(`${url}/${topic}/json?poll=1`, { headers })).text());
  return {
    url,
    sent,
    /** Waits until the topic has had just so many entries. */
    async received(topic, count) {
      await expect.poll(() => sent(topic), PATIENCE).toHaveLength(count);
      return sent(topic);
    },
  };
}

const fromQuotedPrintable = (encoded) =>
  decodeURIComponent(
    encoded
      .replace(/=\r\n/g, '')
      .replaceAll('%', '%25')
      .replace(/=([\dA-F]{2})/g, '%$1'),
  );

function parseMail(raw) {
  const [head, ...body] = raw.split('\r\n\r\n');
  const lines = head.replace(/\r\n\s+/g, ' ').split('\r\n');
  const headers = Object.fromEntries(
    lines.map((line) => /^(.*?): (.*)/.exec(line)).map(([, name, value]) => [name.toLowerCase(), value]),
  );
  const isQuoted = headers['content-transfer-encoding'] === 'quoted-printable';
  const content = body.join('\r\n\r\n');
  return {
    headers,
    text: (isQuoted ? fromQuotedPrintable(content) : content).replaceAll('\r\n', '\n').trimEnd(),
  };
}

/** It takes the login `gateway` with `p@ss word`. `sink` has the keys that reach it, and `refused` and `putOff` may be changed. */
export async function startMailServer(options = {}) {
  const folder = makeCertificates();
  const [cert, key] = ['pem', 'key'].map((end) => readFileSync(join(folder, `server.${end}`)));
  const receiver = { mails: [], logins: [], refused: [], putOff: [] };
  const refusal = (message, responseCode) => Object.assign(new Error(message), { responseCode });
  const server = new SMTPServer({
    cert,
    key,
    disableReverseLookup: true,
    closeTimeout: 1,
    onAuth({ username, password }, { secure }, done) {
      receiver.logins.push({ username, secure });
      const right = username === 'gateway' && password === 'p@ss word';
      done(right ? null : refusal('wrong login', 535), { user: username });
    },
    onRcptTo: ({ address }, _session, done) =>
      receiver.putOff.includes(address)
        ? done(refusal('try later', 451))
        : done(receiver.refused.includes(address) ? refusal('no such user', 550) : null),
    async onData(stream, { envelope }, done) {
      const mail = { to: envelope.rcptTo.map(({ address }) => address), ...parseMail(await text(stream)) };
      if (mail.text.includes('spam')) return done(refusal('this is spam', 554));
      receiver.mails.push(mail);
      done(null, 'queued as 17');
    },
    ...options,
  });
  server.on('error', () => {});
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    rmSync(folder, { recursive: true });
  });
  return Object.assign(receiver, {
    sink: {
      smtp: `${options.secure ? 'smtps' : 'smtp'}://127.0.0.1:${server.server.address().port}`,
      username: 'gateway',
      password: 'p@ss word',
      ca: join(folder, 'ca.pem'),
      from: 'Cold room <gateway@example.org>',
      to: 'ana@example.org',
    },
    async received(count) {
      await expect.poll(() => receiver.mails, PATIENCE).toHaveLength(count);
      return receiver.mails;
    },
  });
}
