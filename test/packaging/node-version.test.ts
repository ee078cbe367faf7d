// Here this Node only claims another version. test/install/old-node.check.ts runs real old ones.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { PROGRAM } from '../support/daemon.js';

const [FROM_20, FROM_22] = JSON.parse(readFileSync('package.json', 'utf8')).engines.node.match(/[\d.]+/g);

function runAs(version, args) {
  const claim = `Object.defineProperty(process.versions, 'node', { value: '${version}' });
    Object.defineProperty(process, 'version', { value: 'v${version}' });`;
  const preload = `--import=data:text/javascript,${encodeURIComponent(claim)}`;
  return spawnSync(process.execPath, [preload, ...args], { encoding: 'utf8' });
}

describe.each([
  ['the command', [PROGRAM, '--version']],
  ['the check before `npm start` and `npm test`', ['scripts/check-node.js']],
])('%s', (_, args) => {
  test.each(['18.20.5', '20.18.3', '21.7.3', '22.1.0'])(
    'refuses Node %s, and names the versions of `engines`',
    (version) => {
      expect(runAs(version, args)).toMatchObject({
        status: 1,
        stdout: '',
        stderr: `retegate needs Node 20 from ${FROM_20}, or Node ${FROM_22} or later, but ${process.execPath} is v${version}.\n`,
      });
    },
  );

  test.each([`${FROM_20}.0`, `${FROM_22}.0`, '24.0.0'])('accepts Node %s', (version) => {
    expect(runAs(version, args)).toMatchObject({ status: 0, stderr: '' });
  });
});
