// One machine's life with the package, from its installation to its purge.
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { afterAll, beforeAll, expect, onTestFailed, beforeEach, test } from 'vitest';
import { otherNode } from '../../scripts/other-node.js';
import { blankUno } from '../bringup/boards.js';
import { jsonLines } from '../support/daemon.js';
import { debianPackage, scratchFolder, VERSION } from './commands.js';
import { BOARD, bootDebian } from './container.js';
import { buildNodejsPackage } from './nodejs-package.js';

const CONFIG = '/etc/retegate/retegate.yaml';
const DROP_IN = '/etc/systemd/system/retegate.service.d/test.conf';

const scratch = scratchFolder();
let machine, sh, board;
/** In seconds. It must outlast an upgrade, so it is set by how long the installation took on this machine. */
let hold;

const property = (name) => sh(`systemctl show --value -p ${name} retegate`);
const journal = (flags = '') => sh(`journalctl --sync; journalctl -q -o cat -u retegate ${flags}`);
const status = async () => JSON.parse(await sh('retegate status --json'));
const events = async (rule) => jsonLines(await sh(`retegate tail --json -n 100 --rule ${rule}`));
const portIsOpen = () => expect.poll(async () => (await status()).sources[0].state).toBe('up');

async function restartsAfter(cause) {
  const before = await property('MainPID');
  await cause(before);
  await expect.poll(async () => ![before, '0'].includes(await property('MainPID'))).toBe(true);
  await expect.poll(() => property('ActiveState')).toBe('active');
  await portIsOpen();
}

/** Sends a line until it shows, since the first bytes after an opening are dropped. */
async function reads(name, value) {
  const shown = async () => {
    board.write(`${name}:${value}\n`);
    return (await status()).devices.find((device) => device.name === 'board')?.properties[name]?.value;
  };
  await expect.poll(shown).toBe(value);
}

beforeAll(async () => {
  machine = await bootDebian(scratch);
  ({ sh } = machine);
  cpSync(debianPackage('amd64'), join(machine.root, 'srv/retegate.deb'));
  await sh('useradd --create-home pi');
});
beforeEach(() => onTestFailed(async () => console.error(await journal('-n 40'))));
afterAll(() => machine?.powerOff());

test('it installs with no compiler and no npm, and starts nothing yet', async () => {
  expect(await sh('command -v make cc gcc g++ npm || true')).toBe('');
  const began = Date.now();
  expect(await sh('apt-get install -y /srv/retegate.deb')).toContain('sudo retegate init');
  hold = 45 + 2 * Math.ceil((Date.now() - began) / 1000);
  expect(await sh('retegate --version')).toBe(VERSION);
  expect(await sh('dpkg --verify retegate')).toBe('');
  expect(await sh('id -Gn retegate')).toBe('retegate dialout');
  expect([await property('ActiveState'), await property('UnitFileState')]).toEqual(['inactive', 'disabled']);
});

test('nothing that it loads was left out: each library imports, and each case passes', async () => {
  const imported = await sh(`cd /usr/lib/retegate
    grep -rhoP "(^(import|export) .* from |(import|require)\\()'\\K[@a-z][^':]*(?=')" dist | sort -u`);
  const names = imported.split('\n');
  expect(names).toEqual(expect.arrayContaining(['better-sqlite3', 'serialport']));
  await sh('cd /usr/lib/retegate; node', `for (const name of ${JSON.stringify(names)}) import(name)`);
  cpSync('test/cases', join(machine.root, 'srv/cases'), { recursive: true });
  await sh('retegate test /srv/cases /usr/share/doc/retegate/config');
});

test('the unit, the udev rules, the man page and the completion are sound', async () => {
  expect(await sh('systemd-analyze verify retegate.service 2>&1')).toBe('');
  await sh('systemd-analyze security --threshold=25 retegate.service');
  await sh('udevadm verify /usr/lib/udev/rules.d/70-retegate.rules');
  expect(await sh('man --warnings retegate 2>&1 >/dev/null')).toBe('');
  expect(await sh('man retegate')).toMatch(/retegate flash \[options\] \[port\][^]*--board <kind>/);
  const complete = `. /usr/share/bash-completion/completions/retegate; COMP_WORDS=(retegate fl) COMP_CWORD=1
    _retegate retegate fl retegate; echo $COMPREPLY`;
  expect(await sh(complete)).toBe('flash');
});

test('flash, init, enable and tail lead from a blank Uno to a first alert', async () => {
  const { uno } = await blankUno({ hertz: 12_000 }, async () => (board = await machine.plug()));
  expect(await sh('retegate flash')).toMatch(/the sensor gives 1(2000|1999|2001) Hz/);
  await expect(sh('sudo -u pi retegate init')).rejects.toThrow(/cannot write in \/etc\/retegate.*sudo/);
  expect(await sh('cd /home/pi; umask 077; retegate init')).toContain(`Wrote ${CONFIG}`);
  await sh('systemctl enable --now retegate');
  const tail = machine.start('exec retegate tail -f');
  let printed = '';
  tail.stdout.on('data', (text) => (printed += text));

  await expect.poll(async () => (await status()).devices[0]?.properties.frequency?.value).toBe(12_000);
  uno.shine(500);
  await expect.poll(() => printed).toMatch(/raised +too-dark|too-dark +raised/);
});

test('a reload applies an edit, and refuses a faulty one with its line in the journal', async () => {
  const pid = await property('MainPID');
  const config = (when) => `sources: { board: { serial: ${BOARD} } }
alerts:
  warm: { when: temperature > 8, for: ${hold}s }
  wet: { when: ${when} }
`;
  await machine.write(CONFIG, config('humidity > 90'));
  await sh('systemctl reload retegate');
  await machine.write(CONFIG, config('humidity >'));
  await expect(sh('systemctl reload retegate')).rejects.toThrow();
  await expect.poll(() => journal('-p err')).toContain(`${CONFIG}:4:`);
  await machine.write(CONFIG, config('humidity > 90'));

  await reads('humidity', 95);
  await expect.poll(() => events('wet')).toMatchObject([{ kind: 'raised' }]);
  expect(await property('MainPID')).toBe(pid);
  expect(await journal()).toMatch(/^gateway "local" is running at /m);
});

test("the service's group may look and command, and others are told to use sudo", async () => {
  for (const command of ['status', 'tail', 'export'])
    await expect(sh(`sudo -u pi retegate ${command}`)).rejects.toThrow(/no permission.*sudo/);
  await sh('usermod -aG retegate pi');
  expect(await sh('sudo -u pi retegate status')).toContain('is running');
  expect(await sh('sudo -u pi retegate tail')).toContain('wet');
  expect(await sh('sudo -u pi retegate reload')).toContain('nothing changed');
  expect(await sh(`sudo -u pi retegate query 'ASK { dev:board a sosa:Sensor }'`)).toBe('true');

  // With the service stopped, looking must leave no file that it cannot open.
  await sh('systemctl stop retegate');
  for (const who of ['sudo -u pi', '']) expect(await sh(`${who} retegate tail`)).toContain('wet');
  await sh('systemctl start retegate');
  expect(await status()).toMatchObject({ running: true, durable: true });
});

test('a secret reaches the service and `check`, and no other user', async () => {
  await sh(`echo 'TOKEN=open-sesame-open-sesame' >>/etc/retegate/environment
    echo 'server: { token: "\${TOKEN}" }' >>${CONFIG}`);
  expect(await sh('retegate check')).toContain('is valid');
  await expect(sh('sudo -u pi cat /etc/retegate/environment')).rejects.toThrow(/Permission denied/);
  await restartsAfter(() => sh('systemctl restart retegate'));
  const get = (path, token) =>
    sh(`node -e 'fetch("http://127.0.0.1:8735${path}", { headers: { authorization: "Bearer ${token}" } })
      .then((response) => console.log(response.status))'`);
  expect(await get('/metrics', 'open-sesame-open-sesame')).toBe('200');
  expect(await get('/metrics', 'other')).toBe('401');
  expect(await get('/', 'other')).toBe('200');
});

test('it comes back from SIGKILL, more often than systemd allows by default, with its alert still open', async () => {
  await machine.write(DROP_IN, '[Unit]\nStartLimitBurst=2\n[Service]\nRestartSec=0\n');
  await sh('systemctl daemon-reload');
  for (let kills = 0; kills < 6; kills++) await restartsAfter((pid) => sh(`kill -KILL ${pid}`));
  await reads('humidity', 96);
  expect((await status()).alerts).toContainEqual(expect.objectContaining({ rule: 'wet' }));
  expect(await events('wet')).toHaveLength(1);
});

test('the watchdog leaves a working gateway alone, and restarts one whose loop hangs', async () => {
  await machine.write('/srv/hang.cjs', "process.on('SIGUSR2', () => { for (;;); });");
  await machine.write(
    DROP_IN,
    '[Service]\nWatchdogSec=12\nEnvironment=NODE_OPTIONS=--require=/srv/hang.cjs\n',
  );
  await restartsAfter(() => sh('systemctl daemon-reload; systemctl restart retegate'));
  const pid = await property('MainPID');
  await setTimeout(26_000);
  expect(await property('MainPID')).toBe(pid);

  await restartsAfter(() => sh(`kill -USR2 ${pid}`));
  expect(await journal()).toContain('Watchdog timeout');
  await restartsAfter(() => sh(`rm ${DROP_IN}; systemctl daemon-reload; systemctl restart retegate`));
});

test('an upgrade keeps edits, and a pending hold fires on time', async () => {
  await sh(`cd /srv; dpkg-deb --raw-extract retegate.deb next
    sed -i '/^Version:/s/$/+next/' next/DEBIAN/control; dpkg-deb -Znone --build next next.deb`);
  const edits = () => sh('cat /etc/retegate/*');
  const before = await edits();
  await reads('temperature', 9);
  const [{ due }] = (await status()).timers;

  await restartsAfter(() => sh('apt-get install -y /srv/next.deb'));
  expect(await events('warm')).toEqual([]);
  expect(await edits()).toBe(before);
  await expect
    .poll(() => events('warm'), { timeout: (hold + 60) * 1000, interval: 3000 })
    .toMatchObject([{ kind: 'raised', time: due }]);
});

/** With a new Node installed: the service has run on, and after a restart it reads, stores and alerts on that Node. */
async function expectToWorkOn(major, pid) {
  expect(await sh("dpkg-query --show --showformat='${Status}' retegate")).toBe('install ok installed');
  await reads('humidity', 97);
  expect(await property('MainPID')).toBe(pid);
  const before = await events('wet');

  await restartsAfter(() => sh('systemctl restart retegate'));
  expect(await sh(`/proc/${await property('MainPID')}/exe --version`)).toMatch(new RegExp(`^v${major}\\.`));
  await sh('systemctl reload retegate');
  await reads('humidity', 50);
  await reads('humidity', 95);
  await expect.poll(() => events('wet')).toMatchObject([...before, { kind: 'cleared' }, { kind: 'raised' }]);
  expect(await status()).toMatchObject({ durable: true });
  expect(await journal('--invocation=0')).not.toMatch(/Warning|unrecognized flag/);
}

test.each(['20', '22', '24'])(
  "it runs on through a change to a package like NodeSource's of Node %s, and installs beside that",
  async (major) => {
    await buildNodejsPackage(join(machine.root, 'srv/nodejs.deb'), { folder: otherNode(major) });
    const pid = await property('MainPID');
    // Debian's libnode goes too, so that a binding that needs it would not load.
    await sh('apt-get install -y /srv/nodejs.deb libnode115-');
    await expectToWorkOn(major, pid);

    await sh('apt-get remove -y retegate; apt-get install -y /srv/next.deb; systemctl start retegate');
    await portIsOpen();
    expect(await sh("dpkg-query --show --showformat='${Version}' nodejs")).toMatch(
      new RegExp(`^${major}\\..*nodesource1$`),
    );
  },
);

test('apt does not keep it beside a Node that it has no binding for', async () => {
  for (const version of ['18.20.8', '20.18.3', '21.7.3', '23.11.1', '25.2.1']) {
    await buildNodejsPackage(join(machine.root, 'srv/nodejs.deb'), { version });
    const install = sh('apt-get install --simulate --allow-downgrades /srv/nodejs.deb /srv/next.deb');
    await expect(install, version).rejects.toThrow(/retegate : Depends: nodejs/);
  }
});

test("it runs on through a change back to Debian's Node", async () => {
  const pid = await property('MainPID');
  await sh(`cd /var/cache/apt/archives
    apt-get install -y --allow-downgrades --no-install-recommends ./{nodejs,libnode115}_*.deb`);
  await expectToWorkOn('20', pid);
});

test('a removal stops it and keeps the state; a purge leaves nothing', async () => {
  await sh('apt-get remove -y retegate');
  expect(await property('ActiveState')).toBe('inactive');
  await sh('apt-get install -y /srv/next.deb');
  expect(await property('UnitFileState')).toBe('enabled');
  await sh('systemctl start retegate');
  await portIsOpen();
  expect(await events('warm')).toHaveLength(1);

  await sh('apt-get purge -y retegate');
  expect(await sh("find /etc /usr /var/lib -name '*retegate*' ! -name 'retegate.service.d'")).toBe('');
});

test('without the package, `init --systemd` installs the service, and overwrites nothing', async () => {
  const program = '"/opt/100% mine/dist/cli/main.js"';
  await sh(`userdel retegate; groupdel retegate
    cp -a /srv/next/usr/lib/retegate /home/pi/copy; mv /srv/next/usr/lib/retegate "/opt/100% mine"
    ln -s ${program} /usr/local/bin/retegate`);
  await expect(sh('/home/pi/copy/dist/cli/main.js init --systemd')).rejects.toThrow(
    /could not run \/home\/pi/,
  );
  await expect(sh(`sudo -u pi ${program} init --systemd`)).rejects.toThrow(/with sudo/);
  expect(await sh("find /etc -name 'retegate' -o -name retegate.service")).toBe('');

  const timer = setInterval(() => board.write('temperature:4\n'), 200);
  await sh('umask 077; retegate init --systemd').finally(() => clearInterval(timer));
  await sh('systemctl enable --now retegate');
  await reads('temperature', 30);
  await expect.poll(() => events('temperature-high')).toMatchObject([{ kind: 'raised' }]);
  await sh('systemctl reload retegate');

  expect(await sh('retegate init --systemd')).toMatch(/^Kept /);
  const unit = '/etc/systemd/system/retegate.service';
  await sh(`echo '# mine' >>${unit}`);
  await expect(sh('retegate init --systemd')).rejects.toThrow(/overwrites nothing/);
  expect(readFileSync(join(machine.root, unit), 'utf8')).toMatch(/# mine\n$/);
});
