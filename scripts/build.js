// Compiles src/ into dist/. Types are checked apart, by `npm run typecheck`, which would double the time on a Pi.
import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
const incremental = ['--incremental', '--tsBuildInfoFile', 'dist/.tsbuildinfo'];
execFileSync(process.execPath, [tsc, '--noCheck', ...incremental], { stdio: 'inherit' });
if (existsSync('dist/cli/main.js')) chmodSync('dist/cli/main.js', 0o755);
