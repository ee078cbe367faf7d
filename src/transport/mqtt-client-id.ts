import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { hostname } from 'node:os';

// A Pi's serial number comes first, since a cloned card has its original's machine id and host name.
const IDENTITY_FILES = ['/sys/firmware/devicetree/base/serial-number', '/etc/machine-id'];

function machineIdentity(): string {
  for (const file of IDENTITY_FILES) {
    try {
      const text = readFileSync(file, 'latin1').trim();
      if (text !== '') return text;
    } catch {
      // This kind of machine has no such file.
    }
  }
  return hostname();
}

/** A client id that is the same at every start and differs between machines, so that no gateway takes another's session. */
export function defaultClientId(gateway: string, name: string, machine = machineIdentity()): string {
  const digest = createHash('sha256').update(JSON.stringify([gateway, name, machine]));
  return (
    `retegate-${gateway}-${name}`.replace(/[^\w-]/g, '_').slice(0, 55) +
    `-${digest.digest('hex').slice(0, 8)}`
  );
}
