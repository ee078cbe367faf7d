// What `npm start` and `npm test` do first, so that each works on a fresh clone. It uses only Node's own modules.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  copyFileSync,
  existsSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));

/** Output goes to stderr, which leaves stdout to the program that is being set up. */
export function succeeds(command, args, options = {}) {
  return spawnSync(command, args, { cwd: root, stdio: ['inherit', 2, 2], ...options }).status === 0;
}

function must(command, args, advice) {
  if (succeeds(command, args)) return;
  console.error(`\n\`${command} ${args.join(' ')}\` failed. ${advice}`);
  process.exit(1);
}

/** Installs from the lockfile unless that has been done for this lockfile and this Node, whose addons are its own. */
export function installDependencies(folder = root) {
  const lockfile = readFileSync(join(folder, 'package-lock.json'));
  const wanted = `${createHash('sha256').update(lockfile).digest('hex')} ${process.versions.modules}`;
  const stamp = join(folder, 'node_modules', '.installed-from');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === wanted) return;
  console.error('Installing npm packages. If SQLite has to be compiled, this takes a few minutes, once.');
  const advice =
    'Compiling SQLite needs python3, make and g++: on Debian, `sudo apt install build-essential python3`.';
  must('npm', ['ci', '--include=dev', '--no-audit', '--no-fund', '--prefix', folder], advice);
  writeFileSync(stamp, wanted);
}

export function build() {
  must(process.execPath, ['scripts/build.js'], 'See the messages above.');
}

function isInstalled({ program, file }) {
  if (file) return existsSync(file);
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin', '/usr/local/sbin'];
  return folders.some((folder) => existsSync(join(folder, program)));
}

function apt(...args) {
  // Without a terminal nobody could give sudo a password.
  const sudo = process.getuid?.() === 0 ? [] : ['sudo', ...(process.stdin.isTTY ? [] : ['-n'])];
  const [command, ...rest] = [...sudo, 'env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', '-qq'];
  return succeeds(command, [...rest, '-o', 'DPkg::Lock::Timeout=600', ...args]);
}

/** Takes `{ name, program }` or `{ name, file }` for each Debian package, and returns those that are still missing. */
export function installDebianPackages(packages) {
  const missing = packages.filter((each) => !isInstalled(each));
  if (missing.length === 0 || !isInstalled({ program: 'apt-get' })) return missing;

  const names = missing.map((each) => each.name);
  console.error(`Installing Debian packages: ${names.join(' ')}`);
  const install = (...some) => apt('install', '-y', '--no-install-recommends', ...some);
  // One package that this release of Debian lacks must not keep out the others.
  if (apt('update') && !install(...names)) for (const name of names) install(name);
  return packages.filter((each) => !isInstalled(each));
}

/**
 * Takes one program out of a Debian package and puts it in node_modules/.bin. This is for a server, whose package would
 * start it as a service if it were installed. Returns whether the program can be run.
 */
export function unpackDebianProgram({ name, program }) {
  const target = join(root, 'node_modules', '.bin', program);
  if (isInstalled({ program }) || existsSync(target)) return true;
  if (!isInstalled({ program: 'apt-get' })) return false;
  console.error(`Unpacking ${program} from the Debian package ${name}`);
  const cwd = mkdtempSync(join(tmpdir(), 'retegate-package-'));
  const download = () => succeeds('apt-get', ['-qq', 'download', name], { cwd });
  const fetched = download() || (apt('update') && download());
  if (fetched && succeeds('dpkg-deb', ['--extract', readdirSync(cwd)[0], 'files'], { cwd }))
    copyFileSync(join(cwd, 'files', 'usr', 'bin', program), target);
  rmSync(cwd, { recursive: true });
  return existsSync(target);
}

/** As `installDebianPackages`, for work that cannot go on without them. */
export function requireDebianPackages(packages) {
  const missing = installDebianPackages(packages).map((each) => each.name);
  if (missing.length === 0) return;
  console.error(`This needs Debian or a system like it, with: sudo apt install ${missing.join(' ')}`);
  process.exit(1);
}
