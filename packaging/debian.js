// Lays out the Debian packages and archives them.
import { createHash } from 'node:crypto';
import { chmodSync, cpSync, lstatSync, mkdirSync, mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { renameSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { bundledLibraries, copyForArchitecture, stageApplication } from './application.js';
import { bashCompletion, zshCompletion } from './completion.js';
import { manualPage } from './manual.js';
import { run, writeFile } from './shell.js';
import { NODE_RELEASES } from './sqlite-binding.js';

const HOME = 'usr/lib/retegate';
const DOCS = 'usr/share/doc/retegate';
const TEMPLATES = new URL('debian/', import.meta.url);

/** Gives the path of each architecture's .deb. */
export async function buildPackages(checkout, architectures, output) {
  const scratch = mkdtempSync(join(tmpdir(), 'retegate-package-'));
  process.umask(0o022);
  try {
    const application = stageApplication(checkout, scratch);
    const files = await generatedFiles(checkout, application);
    // Debian sorts 1.0.0~rc.1 before 1.0.0, as npm does 1.0.0-rc.1.
    const version = JSON.parse(readFileSync(join(application, 'package.json'), 'utf8')).version.replace(
      '-',
      '~',
    );
    mkdirSync(output, { recursive: true });
    return architectures.map((architecture) => {
      const root = join(scratch, architecture);
      copyForArchitecture(application, join(root, HOME), architecture);
      layOut(root, files);
      writeControl(root, { version, architecture, nodejs: nodejsDepends(NODE_RELEASES) });
      const file = join(output, `retegate_${version}_${architecture}.deb`);
      run('dpkg-deb', ['--root-owner-group', '-Zxz', '--build', root, file]);
      return file;
    });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** The part of `Depends` that allows each of these releases, in rising order, and the later ones of its major version. */
function nodejsDepends(releases) {
  const from = (release) => `nodejs (>= ${release.replace(/\.\d+$/, '')})`;
  const below = (release) => `nodejs (<< ${parseInt(release) + 1})`;
  // Debian cannot say "this range or that one", so each gap between two majors is ruled out by a clause of its own.
  const gaps = releases.slice(1).map((release, index) => `${below(releases[index])} | ${from(release)}`);
  return [from(releases[0]), ...gaps, below(releases.at(-1))].join(', ');
}

/** The checkout's build, which packing has just made, says what the commands and the service are. */
async function generatedFiles(checkout, application) {
  const built = (path) => import(pathToFileURL(join(checkout, 'dist', path)).href);
  const program = await (await built('cli/program.js')).buildProgram(() => true);
  const { serviceFiles } = await built('bringup/service.js');
  const copyright = [
    readFileSync(join(application, 'LICENSE'), 'utf8'),
    `These libraries are bundled under /${HOME}, each with its own notice:\n`,
    ...bundledLibraries(application),
  ];
  return [
    ...serviceFiles(['/usr/bin/retegate'], '/usr/lib'),
    { path: 'usr/share/man/man1/retegate.1.gz', text: gzipSync(manualPage(program), { level: 9 }) },
    { path: 'usr/share/bash-completion/completions/retegate', text: bashCompletion(program) },
    { path: 'usr/share/zsh/vendor-completions/_retegate', text: zshCompletion(program) },
    { path: `${DOCS}/copyright`, text: `${copyright.join('\n')}\n` },
  ];
}

function layOut(root, files) {
  for (const { path, text, mode } of files) writeFile(join(root, path), text, mode);
  for (const name of ['README.md', 'CHANGELOG.md', 'docs', 'config'])
    renameSync(join(root, HOME, name), join(root, DOCS, name));
  const program = join(root, 'usr/bin/retegate');
  mkdirSync(dirname(program));
  symlinkSync('../lib/retegate/dist/cli/main.js', program);
  chmodSync(program, 0o755);
}

function writeControl(root, fields) {
  const files = readdirSync(root, { recursive: true })
    .sort()
    .map((path) => ({ path, stat: lstatSync(join(root, path)) }))
    .filter(({ stat }) => stat.isFile());
  const size = files.reduce((sum, { stat }) => sum + Math.ceil(stat.size / 1024), 0);
  const write = (name, lines) => writeFile(join(root, 'DEBIAN', name), `${lines.join('\n')}\n`);
  const md5 = (path) =>
    createHash('md5')
      .update(readFileSync(join(root, path)))
      .digest('hex');
  const paths = files.map(({ path }) => path);

  const control = readFileSync(new URL('control', TEMPLATES), 'utf8').trimEnd();
  write('control', [control.replace(/\$\{(\w+)\}/g, (_, name) => ({ ...fields, size })[name])]);
  write(
    'conffiles',
    paths.filter((path) => path.startsWith('etc/')).map((path) => `/${path}`),
  );
  write(
    'md5sums',
    paths.filter((path) => !path.startsWith('etc/')).map((path) => `${md5(path)}  ${path}`),
  );
  for (const script of ['postinst', 'prerm', 'postrm']) {
    cpSync(new URL(script, TEMPLATES), join(root, 'DEBIAN', script));
    chmodSync(join(root, 'DEBIAN', script), 0o755);
  }
}
