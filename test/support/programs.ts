import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

// `npm test` unpacks a server's program here, in place of installing its service.
const unpacked = fileURLToPath(new URL('../../node_modules/.bin', import.meta.url));
// Debian puts servers in sbin, which an ordinary user's PATH leaves out.
const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin', '/usr/local/sbin', unpacked];

export function programPath(name) {
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

/** For `describe.skipIf(!hasProgram(…))`. Under CI nothing is skipped: a missing program is a failure. */
export function hasProgram(...names) {
  const missing = names.filter((name) => !programPath(name));
  if (missing.length > 0 && process.env.CI) throw new Error(`not installed: ${missing.join(', ')}`);
  return missing.length === 0;
}
