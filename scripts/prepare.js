// npm runs this before it packs, links or installs from git, and also after `npm ci`, which needs no build.
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { build, root, succeeds } from './setup.js';

const { npm_command, npm_config_global, npm_config_install_links } = process.env;
if (npm_command === 'ci') process.exit();
// npm would link the program to its temporary clone, remove the clone, and report success.
if (
  npm_config_global === 'true' &&
  npm_config_install_links !== 'true' &&
  /_cacache.tmp.git-clone/.test(root)
) {
  console.error('To install retegate from a git URL, run: npm install -g --install-links URL');
  process.exit(1);
}
process.chdir(root);

// A global install from git gets no development tools, and the compiler is the only one that a build needs.
const hasCompiler = existsSync('node_modules/typescript');
const { devDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
const fetch = ['exec', '--yes', '--global=false', `--package=typescript@${devDependencies.typescript}`];
function tsc(...args) {
  const [command, ...first] = hasCompiler
    ? [process.execPath, 'node_modules/typescript/bin/tsc']
    : ['npm', ...fetch, '--', 'tsc'];
  if (!succeeds(command, [...first, '--noCheck', ...args])) process.exit(1);
}

if (hasCompiler) build();
else tsc('--types', 'null');

// Only a package needs the library's type declarations, so `npm start` does not wait for them.
const PUBLIC_TYPES = ['src/library/index.ts', 'src/library/api.ts', 'src/model/problem.ts'];
const onlyTypes = ['--ignoreConfig', '--noResolve', '--declaration', '--emitDeclarationOnly'];
tsc(...onlyTypes, '--module', 'nodenext', '--rootDir', 'src', '--outDir', 'dist', ...PUBLIC_TYPES);

// The compiler leaves behind what it made of a source that has since been moved or removed.
for (const file of readdirSync('dist', { recursive: true })) {
  if (file.endsWith('.js') && !existsSync(`src/${file.replace(/js$/, 'ts')}`)) rmSync(`dist/${file}`);
}
