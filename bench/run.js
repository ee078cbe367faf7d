// Usage: npm run bench -- [--rounds N] [NAME…]. Exits with 1 if answers differ or a ratio falls short.
import { existsSync } from 'node:fs';
import { cpus, loadavg } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { build, installDependencies, requireDebianPackages, root, succeeds } from '../scripts/setup.js';
import { benchmarks, scripts } from './benchmarks.js';
import { compare } from './compare.js';

const PEERS = ['clips', 'mosquitto', 'nats-server', 'socat'].map((name) => ({ name, program: name }));

function refuse(message) {
  console.error(message);
  process.exit(2);
}

const { values, positionals } = parseArgs({
  options: { rounds: { type: 'string', default: '3' } },
  allowPositionals: true,
});
const rounds = Number(values.rounds);
if (!Number.isInteger(rounds) || rounds < 1) refuse('--rounds takes a whole number, 1 or more.');
const known = [...Object.keys(benchmarks), ...scripts];
const unknown = positionals.find((name) => !known.includes(name));
if (unknown) refuse(`There is no benchmark "${unknown}". There are: ${known.join(', ')}.`);

if (!existsSync(join(root, 'node_modules'))) installDependencies();
installDependencies(join(root, 'bench'));
requireDebianPackages(PEERS);
build();

console.log(
  `${cpus().length} × ${cpus()[0].model}, Node ${process.versions.node}, load ${loadavg()[0].toFixed(1)}`,
);
const short = [];
for (const name of positionals.length > 0 ? positionals : known) {
  console.log(`\n${name}`);
  const held = scripts.includes(name)
    ? succeeds(process.execPath, [`bench/${name}.js`], { stdio: 'inherit' })
    : await compare(benchmarks[name], rounds).catch((error) => console.log(`  FAILED: ${error.message}`));
  if (!held) short.push(name);
}
console.log(
  short.length > 0 ? `\nFailed or short of a target: ${short.join(', ')}` : '\nEvery target holds.',
);
process.exitCode = short.length > 0 ? 1 : 0;
