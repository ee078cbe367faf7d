/** `npm run simulate`: many seeds, or with `--seed` one, whose whole trace is printed. `--plant` runs the plant. */
import { parseArgs } from 'node:util';

const USAGE = 'usage: npm run simulate -- [--plant] ([--seeds COUNT] [--from FIRST] | --seed NUMBER)';
const number = { type: 'string' };
const { values } = parseArgs({
  options: { seed: number, seeds: number, from: number, plant: { type: 'boolean' } },
});
const [first, count] = (values.seed ? [values.seed, 1] : [values.from ?? 1, values.seeds ?? 1000]).map(
  Number,
);
if (!Number.isSafeInteger(first) || !Number.isSafeInteger(count) || count < 1) {
  console.error(USAGE);
  process.exit(2);
}

const { createSimulator } = await import(values.plant ? '../plant/simulate.js' : './simulate.js');
const simulate = await createSimulator();
const began = performance.now();
const totals = {};
let failed = 0;
for (let seed = first; seed < first + count; seed++) {
  const { breaches, trace, counts } = await simulate(seed);
  for (const [kind, times] of Object.entries(counts)) totals[kind] = (totals[kind] ?? 0) + times;
  if (values.seed) console.log(trace.join('\n'));
  if (breaches.length > 0) {
    failed++;
    console.log(`seed ${seed} breaks "${breaches[0].promise}": ${breaches[0].detail}`);
  }
  if ((seed - first + 1) % 1000 === 0) console.log(`${seed - first + 1} seeds, ${failed} failed`);
  // A run never yields to the event loop, and Ctrl-C and the output need it to.
  await new Promise(setImmediate);
}
if (!values.seed)
  for (const kind of Object.keys(totals).sort()) console.log(`${String(totals[kind]).padStart(9)}  ${kind}`);
console.log(
  `${count - failed} of ${count} seeds passed in ${Math.round((performance.now() - began) / 1000)} s`,
);
if (failed > 0 && !values.seed) console.log('replay one with --seed NUMBER');
process.exitCode = failed > 0 ? 1 : 0;
