/** Servers that fail their clients in each way, and that quote back all that they were sent where the protocol lets them. */
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { createServer as createTlsServer } from 'node:tls';
import { onTestFinished } from 'vitest';
import { makeCertificates } from './certificates.js';
import { freePort } from './ports.js';
import { startUpstream } from './upstream.js';

async function portOf(server) {
  const sockets = new Set();
  server.on('connection', (socket) => sockets.add(socket.on('error', () => {})));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return server.address().port;
}

const printable = (bytes) => bytes.toString('latin1').replace(/[^ -~]+/g, ' ');

function mqttLength(length) {
  return length < 128 ? [length] : [(length % 128) + 128, ...mqttLength(length >> 7)];
}

/** An MQTT 5 packet whose only property is a Reason String. */
function withReason(type, head, reason) {
  const property = [0x1f, reason.length >> 8, reason.length & 255, ...Buffer.from(reason)];
  const body = [...head, ...mqttLength(property.length), ...property];
  return Buffer.from([type, ...mqttLength(body.length), ...body]);
}

/** With `loginCode` 0 it takes the login, and hangs up at the next packet. */
const mqtt = (loginCode) =>
  portOf(
    createServer((socket) =>
      socket.once('data', (login) => {
        socket.write(withReason(0x20, [0, loginCode], printable(login)));
        socket.once('data', (next) =>
          socket.end(withReason(0xe0, [0x83], printable(login) + printable(next))),
        );
      }),
    ),
  );

const nats = (words) =>
  portOf(
    createServer((socket) => {
      socket.write(
        'INFO {"server_id":"a","version":"2.10.0","proto":1,"max_payload":65536,"nonce":"abc"}\r\n',
      );
      socket.once('data', (login) => socket.end(`-ERR '${words} ${printable(login)}'\r\n`));
    }),
  );

/** It answers the command that fits `failing` with `code`, and takes every other. */
const smtp = (failing, code) =>
  portOf(
    createServer((socket) => {
      let heard = '';
      socket.write('220 ready\r\n');
      socket.on('data', (command) => {
        heard += printable(command);
        socket.write(failing.test(command.toString()) ? `${code} ${heard}\r\n` : '250 ok\r\n');
      });
    }),
  );

async function http(status) {
  const { url } = await startUpstream(({ url, headers, body }) => {
    const login = atob(/^Basic (.*)/.exec(headers.authorization ?? '')?.[1] ?? '');
    const quote = [
      login,
      url,
      headers.authorization,
      headers['proxy-authorization'],
      headers['x-api-key'],
      body,
    ].join(' ');
    const answer = status === 200 ? { 'content-type': 'application/ztreamy-stream' } : { location: url };
    return [status, answer, `${quote.replaceAll(':', ' ')}\n`];
  });
  return Number(new URL(url).port);
}

/** For each way of failing, the port of a server that fails so in each protocol. */
export async function failingServers() {
  const folder = makeCertificates();
  const [cert, key] = ['pem', 'key'].map((end) => readFileSync(join(folder, `server.${end}`)));
  const inAll = (port) => ({ http: port, mqtt: port, nats: port, smtp: port });
  const ways = {
    refused: inAll(await freePort()),
    silent: inAll(await portOf(createServer((socket) => socket.resume()))),
    echoed: inAll(await portOf(createServer((socket) => socket.once('data', (bytes) => socket.end(bytes))))),
    untrusted: inAll(await portOf(createTlsServer({ cert, key }))),
    login: {
      http: await http(401),
      mqtt: await mqtt(0x86),
      nats: await nats('Authorization Violation'),
      smtp: await smtp(/^MAIL|^STARTTLS/, 530),
    },
    quoted: {
      http: await http(400),
      mqtt: await mqtt(0x80),
      nats: await nats('Unknown Protocol Operation'),
      smtp: await smtp(/^RCPT|^STARTTLS/, 550),
    },
    later: {
      http: await http(302),
      mqtt: await mqtt(0),
      nats: await nats('Permissions Violation for'),
      smtp: await smtp(/^DATA|^STARTTLS/, 451),
    },
  };
  return { ways, unreadableStream: await http(200), certificates: folder };
}
