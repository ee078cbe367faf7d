import { execFileSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** A new temporary folder with NAME.pem and NAME.key for `ca`, and for a `server` on 127.0.0.1 and a `client` that it signed. */
export function makeCertificates() {
  const folder = mkdtempSync(join(tmpdir(), 'retegate-tls-'));
  const certify = (name, ...more) => {
    const fixed = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2'.split(' ');
    const files = ['-keyout', `${name}.key`, '-out', `${name}.pem`];
    execFileSync('openssl', [...fixed, '-subj', `/CN=${name}`, ...files, ...more], {
      cwd: folder,
      stdio: 'ignore',
    });
  };
  certify('ca');
  certify('server', '-CA', 'ca.pem', '-CAkey', 'ca.key', '-addext', 'subjectAltName=IP:127.0.0.1');
  certify('client', '-CA', 'ca.pem', '-CAkey', 'ca.key');
  return folder;
}
