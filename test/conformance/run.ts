/** `npm run conformance -- DIR` runs the SPARQL suites in a copy of https://github.com/w3c/rdf-tests. */
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { queryTest, syntaxTest, updateTest } from './evaluate.js';
import { EXCUSED } from './excused.js';
import { findTests, type Test } from './manifest.js';

/** The suites of the HTTP protocols, which are not about the language, have other types. */
function suiteOf({ type, regimes }: Test) {
  if (/^(Positive|Negative)(Update)?SyntaxTest(11)?$/.test(type)) return { name: 'syntax', run: syntaxTest };
  if (type === 'UpdateEvaluationTest') return { name: 'update', run: updateTest };
  if (type !== 'QueryEvaluationTest' && type !== 'CSVResultFormatTest') return undefined;
  return { name: regimes.length > 0 ? 'entailment' : 'query', run: queryTest };
}

type Tally = Record<'passed' | 'failed' | 'skipped', number>;
const newTally = (): Tally => ({ passed: 0, failed: 0, skipped: 0 });
const summary = ({ passed, failed, skipped }: Tally) =>
  `${passed} passed, ${failed} failed, ${skipped} skipped`;

const [argument] = process.argv.slice(2);
const folder = resolve(process.env.INIT_CWD ?? '.', argument ?? '');
const tests = argument && existsSync(folder) ? (await findTests(folder)).filter(suiteOf) : [];
if (tests.length === 0) {
  console.error(
    'usage: npm run conformance -- DIR, where DIR holds the SPARQL suites of github.com/w3c/rdf-tests',
  );
  process.exit(2);
}

const excuses = new Map(Object.entries(EXCUSED).flatMap(([reason, ids]) => ids.map((id) => [id, reason])));
const [total, tallies] = [newTally(), new Map<string, Tally>()];
for (const test of tests) {
  const suite = suiteOf(test)!;
  const wrong = await suite
    .run(test)
    .catch((error: Error) => (error.name === 'Problem' ? error.message : error.stack));
  const excuse = excuses.get(test.id);
  const outcome = excuse ? (wrong ? 'skipped' : 'failed') : wrong ? 'failed' : 'passed';
  if (outcome === 'skipped') console.log(`skip ${test.id}: ${excuse}`);
  if (outcome === 'failed')
    console.log(`FAIL ${test.id}: ${wrong?.replaceAll('\n', '\n  ') ?? 'it is excused, yet it passes'}`);
  if (!tallies.has(suite.name)) tallies.set(suite.name, newTally());
  for (const tally of [total, tallies.get(suite.name)!]) tally[outcome]++;
}
console.log();
for (const [name, { passed, failed, skipped }] of tallies)
  console.log(`${name}: ${passed} of ${passed + failed + skipped}`);
console.log(summary(total));
process.exitCode = total.failed > 0 ? 1 : 0;
