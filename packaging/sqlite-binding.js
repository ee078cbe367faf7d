// Compiles better-sqlite3 for each supported Node. It uses V8's own interface, so a binding fits one major version.
import { cpSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { otherNode } from '../scripts/other-node.js';
import { cached, run } from './shell.js';

/** By Debian's name: Node's name, and the prefix of the compiler. */
export const ARCHITECTURES = {
  arm64: { node: 'arm64', triplet: 'aarch64-linux-gnu' },
  amd64: { node: 'x64', triplet: 'x86_64-linux-gnu' },
};

/**
 * The releases whose headers are compiled against. Each is an early one, since a binding loads in the later releases
 * of its major version but may not in the earlier ones. The package's `Depends` is made from this list.
 */
export const NODE_RELEASES = ['20.19.3', '22.12.0', '24.3.0'];

const BINDING = 'better_sqlite3.node';
/** SQLite itself takes most of the time and uses nothing of Node's, so it is compiled for the first Node only. */
const KEEP_SQLITE = '--assume-old=Release/obj.target/deps/sqlite3.a';

/**
 * Gives a folder to copy over better-sqlite3's. Its files are at `lib/binding/node-vABI-linux-ARCH/`, where the library
 * looks for the binding of the Node that runs it. `source` is not changed.
 */
export function sqliteBindings(source, architecture) {
  const { node, triplet } = ARCHITECTURES[architecture];
  const { version } = JSON.parse(readFileSync(join(source, 'package.json'), 'utf8'));
  return cached(['better-sqlite3', version, architecture, ...NODE_RELEASES].join('-'), (draft) => {
    console.error(`Compiling SQLite for ${architecture}. This takes a few minutes, once.`);
    const work = join(draft, 'work');
    cpSync(source, work, { recursive: true, filter: (path) => path !== join(source, 'build') });
    const tools = { CC: `${triplet}-gcc`, CXX: `${triplet}-g++`, AR: `${triplet}-ar` };

    for (const [index, folder] of NODE_RELEASES.map(otherNode).entries()) {
      const options = { cwd: work, env: { ...tools, npm_config_arch: node, npm_config_nodedir: folder } };
      run('npm', ['exec', '--prefix', work, '--call', 'node-gyp configure --release'], options);
      run('make', ['-C', 'build', '-j2', ...(index > 0 ? [KEEP_SQLITE] : []), 'better_sqlite3'], options);

      const abi = run(join(folder, 'bin/node'), ['-p', 'process.versions.modules']).trim();
      const target = join(draft, `lib/binding/node-v${abi}-linux-${node}`, BINDING);
      mkdirSync(dirname(target), { recursive: true });
      run(`${triplet}-strip`, ['--strip-unneeded', '-o', target, join(work, 'build/Release', BINDING)]);
    }
    rmSync(work, { recursive: true });
  });
}
