import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { makeCertificates } from '../support/certificates.js';
import { alert, startDelivery } from '../support/delivery.js';
import { hasProgram } from '../support/programs.js';

it.skipIf(!hasProgram('openssl'))(
  'an HTTPS sink trusts its `ca` alone, and shows its certificate',
  async () => {
    const folder = makeCertificates();
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const files = (name) => ({
      ca: join(folder, 'ca.pem'),
      cert: join(folder, `${name}.pem`),
      key: join(folder, `${name}.key`),
    });
    const keys = Object.entries(files('server')).map(([key, path]) => [key, readFileSync(path)]);
    const callers = [];
    const server = createServer({ ...Object.fromEntries(keys), requestCert: true }, (request, response) => {
      callers.push(request.socket.getPeerCertificate().subject.CN);
      response.end();
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close().closeAllConnections());
    const http = `https://127.0.0.1:${server.address().port}`;
    const sinks = {
      plain: { http },
      lost: { http, ca: join(folder, 'absent.pem') },
      known: { http, ...files('client') },
    };
    const rig = startDelivery(sinks, { real: true });
    await rig.emit(alert('raised'));
    await expect.poll(() => rig.status('plain').error).toMatch(/authority as `ca`/);
    await expect.poll(() => rig.status('lost').error).toMatch(/absent.pem cannot be read/);
    await expect.poll(() => rig.status('known').delivered).toBe(1);
    expect(callers).toEqual(['client']);
  },
);
