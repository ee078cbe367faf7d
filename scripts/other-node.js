// Finds a Node other than the one that runs this script, for the packages' bindings and for the install checks.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { CACHE, run } from '../packaging/shell.js';

const variable = (version) => `RETEGATE_NODE_${parseInt(version)}`;

/** Ends the process, and says what to do, unless `otherNode` has a way to get each of these versions. */
export function requireOtherNodes(versions) {
  const unnamed = versions.filter((version) => !process.env[variable(version)]);
  if (unnamed.length === 0 || !spawnSync('micromamba', ['--version']).error) return;
  console.error('This needs other versions of Node. Install micromamba, which fetches them, or set:');
  for (const version of new Set(unnamed))
    console.error(`  ${variable(version)} to a folder with the bin/ and include/ of Node ${version}`);
  process.exit(1);
}

/**
 * Gives the folder of a Node, whose version is a major such as "24" or a release such as "24.3.0". It is the folder
 * that $RETEGATE_NODE_24 names, or else conda-forge's build, which is installed into the cache once.
 */
export function otherNode(version) {
  const named = process.env[variable(version)];
  const folder = named ? resolve(named) : join(CACHE, `node-${version}`);
  const program = join(folder, 'bin/node');
  // A conda environment holds its own path, so it cannot be made in a draft folder and renamed, as `cached` would.
  if (!named && !existsSync(program)) {
    const channel = ['--override-channels', '--channel', 'conda-forge'];
    run('micromamba', ['create', '--yes', '--prefix', folder, ...channel, `nodejs=${version}`]);
  }
  const found = run(program, ['--version']).trim();
  if (parseInt(found.slice(1)) !== parseInt(version))
    throw new Error(`${program} is Node ${found}, but Node ${parseInt(version)} is needed.`);
  return folder;
}
