// The engine alone. Timed: splitting each line, making its terms, its tick, its answers, and the changes for a commit.
import {
  friendshipFacts,
  localName,
  placeEvent,
  programOf,
  readingEvent,
  sensorsWithLimits,
  startEngine,
} from '../engines.js';
import { cpuOf, serve } from '../side.js';
import { FRIENDS_RULES, PERIOD, placeLines, readingLines, THRESHOLD_RULE } from '../workloads.js';

const EVENTS_IN_A_COMMIT = 1000;

/** V8 joins the parts of a string only when it is read, and that is part of encoding it. */
const bytesOf = (changes) => changes.reduce((bytes, { value = '' }) => bytes + Buffer.byteLength(value), 0);

/** The first `untimed` lines only fill the engine. */
function run({ lines, ...workload }) {
  // As one text, since the collector would otherwise visit every line of the input at each of its runs.
  return runOn(`${lines.join('\n')}\n`, lines.splice(0).length, workload);
}

async function runOn(input, events, { program, eventOf, answerOf, untimed = 0 }) {
  const engine = startEngine(programOf(program));
  const answers = [];
  let position = 0;
  const feed = (from, to) => {
    for (let index = from; index < to; index++) {
      const end = input.indexOf('\n', position);
      const event = eventOf(input.slice(position, end));
      position = end + 1;
      engine.ingest(event, event.time);
      for (const { kind, message, values } of engine.takeEvents()) {
        if (kind === 'fault') throw new Error(message);
        answers.push(`${index} ${answerOf(values)}`);
      }
      if (index % EVENTS_IN_A_COMMIT === 0) bytesOf(engine.takeChanges());
    }
  };
  feed(0, untimed);
  return { events: events - untimed, cpu: await cpuOf(() => feed(untimed, events)), answers };
}

const averageOver = (
  window,
) => `SELECT ?sensor (AVG(?value) AS ?mean) FROM NAMED WINDOW <w> ON stream:in [${window}]
  WHERE { WINDOW <w> { ?o sosa:madeBySensor ?sensor ; sosa:hasSimpleResult ?value } } GROUP BY ?sensor`;
const meanOf = ({ sensor, mean }) => `${localName(sensor)} ${mean.toFixed(6)}`;

const ruleAbout = (_, sensor) => `SELECT ?value WHERE { ?o sosa:madeBySensor dev:s${sensor} ;
  sosa:observedProperty prop:temperature ; sosa:hasSimpleResult ?value FILTER(?value > 90) }`;

await serve({
  threshold: ({ events = 500_000 }) =>
    run({
      program: { rules: THRESHOLD_RULE, keep: 'none', devices: sensorsWithLimits },
      lines: readingLines(events),
      eventOf: readingEvent,
      answerOf: ({ sensor, value }) => `${localName(sensor)} ${value.toFixed(1)}`,
    }),

  average: ({ events = 500_000 }) =>
    run({
      program: { rules: averageOver('RANGE 60s STEP 10s'), keep: 'none' },
      lines: readingLines(events),
      eventOf: readingEvent,
      answerOf: meanOf,
    }),

  friends: ({ events = 200_000, people = 50 }) =>
    run({
      program: { rules: FRIENDS_RULES, keep: 'forever', facts: friendshipFacts(people) },
      lines: placeLines(events, people),
      eventOf: placeEvent,
      answerOf: ({ person1, person2 }) => `${localName(person1)} ${localName(person2)}`,
    }),

  /** Each rule is about a device of its own, and `heard` devices report in turn. */
  rules: ({ events = 500_000, rules = 1000, heard = rules }) =>
    run({
      program: { rules: Array.from({ length: rules }, ruleAbout).join(' ;\n'), keep: 'none' },
      lines: readingLines(events, heard),
      eventOf: readingEvent,
      answerOf: ({ value }) => value,
    }),

  /** A window that holds `size` events when the timing begins, and reports after each thousand. */
  window: ({ events = 200_000, size = 100_000 }) =>
    run({
      program: { rules: averageOver(`RANGE ${size * PERIOD}ms STEP 10s`), keep: 'none' },
      lines: readingLines(events + Math.max(size, 100_000)),
      untimed: Math.max(size, 100_000),
      eventOf: readingEvent,
      answerOf: meanOf,
    }),
});
