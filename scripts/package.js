// `npm run package [-- arm64 amd64]`: writes the Debian packages to build/. See docs/packaging.md.
import { join } from 'node:path';
import { buildPackages } from '../packaging/debian.js';
import { ARCHITECTURES, NODE_RELEASES } from '../packaging/sqlite-binding.js';
import { requireOtherNodes } from './other-node.js';
import { installDependencies, requireDebianPackages, root } from './setup.js';

const known = Object.keys(ARCHITECTURES);
const wanted = process.argv.length > 2 ? process.argv.slice(2) : known;
if (!wanted.every((name) => known.includes(name))) {
  console.error(`Name ${known.join(' or ')}, or nothing for both.`);
  process.exit(2);
}

requireOtherNodes(NODE_RELEASES);
requireDebianPackages([
  { name: 'dpkg', program: 'dpkg-deb' },
  { name: 'make', program: 'make' },
  { name: 'python3', program: 'python3' },
  ...wanted.map((name) => {
    const { node, triplet } = ARCHITECTURES[name];
    const compiler = node === process.arch ? 'g++' : `g++-${triplet.replace('_', '-')}`;
    return { name: compiler, program: `${triplet}-g++` };
  }),
]);
installDependencies();
for (const file of await buildPackages(root, wanted, join(root, 'build'))) console.log(file);
