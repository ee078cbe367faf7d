// A stand-in for NodeSource's `nodejs` package, which takes the place of Debian's under the same name.
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeFile } from '../../packaging/shell.js';
import { output } from './commands.js';

const HOME = '/usr/lib/nodejs-stand-in';

/** The fields that apt acts on are those of NodeSource's package of Node 20.20. */
const control = (version) => `Package: nodejs
Version: ${version}-1nodesource1
Architecture: amd64
Multi-Arch: allowed
Maintainer: The retegate authors <retegate@localhost>
Depends: libc6 (>= 2.28), libgcc1 (>= 1:3.4), libstdc++6 (>= 5.2), python3, ca-certificates
Provides: nodejs-dev, nodejs-doc, nodejs-legacy, npm
Conflicts: nodejs-dev, nodejs-doc, nodejs-legacy, npm
Replaces: nodejs-dev (<= 0.8.22), nodejs-legacy, npm (<= 1.2.14)
Description: stand-in for NodeSource's package
`;

/** Packs the Node in `folder` as /usr/bin/node. Given only a `version`, it makes a package with no files. */
export async function buildNodejsPackage(file, { folder, version }: { folder?; version? }) {
  const root = `${file}.files`;
  if (folder) {
    version = await output([join(folder, 'bin/node'), '-p', 'process.versions.node']);
    // conda-forge's `node` finds its libraries in ../lib, so the two folders stay side by side.
    mkdirSync(join(root, HOME), { recursive: true });
    await output(['cp', '-a', join(folder, 'bin'), join(folder, 'lib'), join(root, HOME)]);
    // Its OpenSSL would look for settings in the folder that it was first installed in, and stop if that is forbidden.
    const script = `#!/bin/sh\nOPENSSL_CONF=/dev/null exec ${HOME}/bin/node "$@"\n`;
    writeFile(join(root, 'usr/bin/node'), script, 0o755);
  }
  writeFile(join(root, 'DEBIAN/control'), control(version));
  await output(['dpkg-deb', '--root-owner-group', '-Znone', '--build', root, file]);
  rmSync(root, { recursive: true });
}
