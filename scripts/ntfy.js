// The ntfy server that tests go through. Debian has none that can withdraw a notification, so it is conda-forge's.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { CACHE } from '../packaging/shell.js';
import { succeeds } from './setup.js';

const FOLDER = join(CACHE, 'ntfy');
export const NTFY = process.env.RETEGATE_NTFY ?? join(FOLDER, 'bin/ntfy');

export const hasMicromamba = () => !spawnSync('micromamba', ['--version']).error;

/** Installs it into the cache once. Gives `undefined` if it is there, and otherwise why not and what to do. */
export function installNtfy() {
  if (existsSync(NTFY)) return undefined;
  const remedy = 'set RETEGATE_NTFY to the path of ntfy 2.16 or later';
  if (process.env.RETEGATE_NTFY) return `there is no ${NTFY}; ${remedy}.`;
  if (!hasMicromamba()) return `install micromamba, which fetches it, or ${remedy}.`;
  console.error('Installing ntfy from conda-forge.');
  const channel = ['--override-channels', '--channel', 'conda-forge'];
  const installed = succeeds('micromamba', [
    'create',
    '--yes',
    '--quiet',
    '--prefix',
    FOLDER,
    ...channel,
    'ntfy>=2.16',
  ]);
  return installed ? undefined : `micromamba could not install it; ${remedy}.`;
}
