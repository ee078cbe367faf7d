import { spawnSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { serviceFiles } from '../../src/bringup/service.js';
import { SERVICE } from '../../src/model/service.js';
import { folderWith, retegate, writeFiles } from '../support/daemon.js';
import { hasProgram } from '../support/programs.js';

describe.skipIf(!hasProgram('systemd-analyze'))('the unit', () => {
  function analyze(...args) {
    const folder = folderWith({ '100% $mine/node': '' });
    const node = join(folder, '100% $mine/node');
    chmodSync(node, 0o755);
    writeFiles(folder, { 'retegate.service': serviceFiles([node, 'main.js'], '/etc')[0].text });
    return spawnSync('systemd-analyze', [...args, join(folder, 'retegate.service')], { encoding: 'utf8' });
  }

  test('is valid, even for a program with an odd path', () => {
    expect(analyze('verify', '--recursive-errors=no')).toMatchObject({ status: 0, stderr: '' });
  });

  test('has an exposure of 2.5 or less', () => {
    expect(analyze('security', '--offline=true', '--threshold=25')).toMatchObject({ status: 0 });
  });
});

test('the unit names the places where commands look for the service', () => {
  const [{ text }] = serviceFiles(['/usr/bin/node', '/opt/a $b/main.js'], '/etc');
  expect(text).toContain(
    `ExecStart=/usr/bin/node "/opt/a $$b/main.js" run -c ${SERVICE.folder}/retegate.yaml\n`,
  );
  expect(text).toContain(`EnvironmentFile=-${SERVICE.environment}\n`);
  expect(`/var/lib/${/^StateDirectory=(.*)/m.exec(text)[1]}`).toBe(SERVICE.state);
});

test('init --systemd refuses a folder that the service would not read', async () => {
  expect(await retegate(['init', '--systemd', folderWith()])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('the service reads /etc/retegate'),
  });
});
