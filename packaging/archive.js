// Debian's archive for the release that the package is made for, whatever this machine runs.
import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { run, writeFile } from './shell.js';

/** Debian 13, on which Raspberry Pi OS is built. */
export const RELEASE = 'trixie';
const KEYRING = '/usr/share/keyrings/debian-archive-keyring.gpg';

/** $DEBIAN_MIRROR, or else the one that this machine's apt uses. */
export function mirror() {
  const ask = () => run('apt-get', ['indextargets', '--format', '$(REPO_URI)', 'Label: Debian']);
  const found = process.env.DEBIAN_MIRROR || ask().split('\n')[0];
  if (found) return found;
  throw new Error('apt knows no Debian mirror; run `sudo apt-get update`, or set DEBIAN_MIRROR to one');
}

/**
 * Fetches packages by name or from a .deb's path, with all that they depend on, and unpacks them in
 * `root`. No script of theirs is run. apt keeps its state in `scratch`, so it needs no root and changes nothing here.
 */
export function unpackPackages(packages, { architecture, root, scratch, release = RELEASE }) {
  const archives = join(scratch, 'archives');
  for (const folder of ['lists/partial', 'archives/partial', 'none'])
    mkdirSync(join(scratch, folder), { recursive: true });
  writeFile(join(scratch, 'status'), '');
  writeFile(join(scratch, 'sources.list'), `deb [signed-by=${KEYRING}] ${mirror()} ${release} main\n`);
  const options = Object.entries({
    'APT::Architecture': architecture,
    'APT::Architectures': architecture,
    'Acquire::Languages': 'none',
    'Debug::NoLocking': true,
    'Dir::Cache': scratch,
    'Dir::Etc::sourcelist': join(scratch, 'sources.list'),
    'Dir::Etc::sourceparts': join(scratch, 'none'),
    'Dir::State': scratch,
    'Dir::State::status': join(scratch, 'status'),
  }).map(([key, value]) => `-o${key}=${value}`);
  const apt = (...args) => run('apt-get', [...options, ...args], { cwd: archives });

  apt('update', '--error-on=any');
  apt('install', '--yes', '--download-only', '--no-install-recommends', ...packages);
  const fetched = readdirSync(archives).map((name) => join(archives, name));
  for (const file of [...fetched, ...packages].filter((name) => name.endsWith('.deb')))
    run('dpkg-deb', ['--extract', file, root]);
}
