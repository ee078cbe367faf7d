// CLIPS, a Rete engine in C. Timed: reading each line's tokens, asserting its facts, the run, and printing answers.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cpuOfEndedChildren } from '../processes.js';
import { scratchFolder, serve } from '../side.js';
import { friendships, limitOf, placeLines, readingLines, SENSORS } from '../workloads.js';

function run(rules, facts, lines) {
  const folder = scratchFolder();
  const [input, batch] = [join(folder, 'input'), join(folder, 'batch.clp')];
  const program = readFileSync(fileURLToPath(new URL(`../peers/${rules}.clp`, import.meta.url)), 'utf8');
  writeFileSync(
    batch,
    [program, ...facts.map((fact) => `(assert ${fact})`), `(feed "${input}")`, '(exit)\n'].join('\n'),
  );
  const feed = (some) => {
    writeFileSync(input, some.map((line) => `${line}\n`).join(''));
    const before = cpuOfEndedChildren();
    const output = execFileSync('clips', ['-f2', batch], { encoding: 'utf8', maxBuffer: 2 ** 28 });
    return { cpu: cpuOfEndedChildren() - before, answers: output.split('\n').filter(Boolean) };
  };
  const [setUp, whole] = [feed([]), feed(lines)];
  return { events: lines.length, cpu: whole.cpu - setUp.cpu, answers: whole.answers };
}

await serve({
  threshold: ({ events = 500_000 }) =>
    run(
      'threshold',
      Array.from({ length: SENSORS }, (_, sensor) => `(limit (s s${sensor}) (o ${limitOf(sensor)}))`),
      readingLines(events),
    ),
  friends: ({ events = 200_000, people = 50 }) =>
    run(
      'friends',
      friendships(people).map(([a, b]) => `(knows (s ${a}) (o ${b}))`),
      placeLines(events, people),
    ),
});
