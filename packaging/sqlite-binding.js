// Compiles better-sqlite3 for the Node of the target, which need not be this machine's in version or architecture.
import { cpSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { RELEASE, unpackPackages } from './archive.js';
import { cached, run } from './shell.js';

/** By Debian's name: Node's name, and the prefix of the compiler. */
export const ARCHITECTURES = {
  arm64: { node: 'arm64', triplet: 'aarch64-linux-gnu' },
  amd64: { node: 'x64', triplet: 'x86_64-linux-gnu' },
};

export const BINDING = 'build/Release/better_sqlite3.node';

/** Gives the compiled file, and the major version of the Node that alone can load it. `source` is not changed. */
export function sqliteBinding(source, architecture) {
  const { node, triplet } = ARCHITECTURES[architecture];
  const { version } = JSON.parse(readFileSync(join(source, 'package.json'), 'utf8'));
  const folder = cached(`better-sqlite3-${version}-${RELEASE}-${architecture}`, (draft) => {
    console.error(`Compiling SQLite for ${architecture}. This takes a few minutes, once.`);
    const [work, root] = [join(draft, 'work'), join(draft, 'work/headers')];
    cpSync(source, work, { recursive: true, filter: (path) => path !== join(source, 'build') });
    unpackPackages(['libnode-dev'], { architecture, root, scratch: join(work, 'apt'), alone: true });
    const env = {
      CC: `${triplet}-gcc`,
      CXX: `${triplet}-g++`,
      AR: `${triplet}-ar`,
      JOBS: '2',
      npm_config_arch: node,
      npm_config_nodedir: join(root, 'usr'),
    };
    run('npm', ['run', 'build-release', '--prefix', work], { cwd: work, env });
    run(`${triplet}-strip`, ['--strip-unneeded', '-o', join(draft, 'binding.node'), join(work, BINDING)]);
    cpSync(join(root, 'usr/include/node/node_version.h'), join(draft, 'node_version.h'));
    rmSync(work, { recursive: true });
  });
  const header = readFileSync(join(folder, 'node_version.h'), 'utf8');
  return {
    file: join(folder, 'binding.node'),
    nodeMajor: Number(/NODE_MAJOR_VERSION (\d+)/.exec(header)[1]),
  };
}
