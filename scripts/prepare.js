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

if (existsSync('node_modules/typescript')) build();
else {
  // A global install from git gets no development tools, and the compiler is the only one that a build needs.
  const { devDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));
  const fetch = ['exec', '--yes', '--global=false', `--package=typescript@${devDependencies.typescript}`];
  if (!succeeds('npm', [...fetch, '--', 'tsc', '--noCheck', '--types', 'null'])) process.exit(1);
}

// The compiler leaves behind what it made of a source that has since been moved or removed.
for (const file of readdirSync('dist', { recursive: true })) {
  if (file.endsWith('.js') && !existsSync(`src/${file.replace(/js$/, 'ts')}`)) rmSync(`dist/${file}`);
}
