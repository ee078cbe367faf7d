// `npm start`: installs, builds and runs the demo. Arguments go to `retegate demo`.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build, installDependencies, root } from './setup.js';

installDependencies();
build();
const program = join(root, 'dist/cli/main.js');
// In this process, so that a signal sent to it reaches the demo.
process.argv = [process.execPath, program, 'demo', ...process.argv.slice(2)];
await import(pathToFileURL(program).href);
