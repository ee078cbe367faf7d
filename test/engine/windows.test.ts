import { describe, expect, it } from 'vitest';
import { Rig } from '../support/engine.js';

const over = (extent, select, pattern, stream = 'stream:in') =>
  `# @name r\nSELECT ${select} FROM NAMED WINDOW :w ON ${stream} [${extent}] WHERE { WINDOW :w { ${pattern} } }`;

function eventsOf(rules, sent, end = 60) {
  const rig = new Rig({ rules });
  for (const [at, trig] of sent) {
    rig.send(at, trig);
    rig.restart(at);
  }
  rig.advance(end);
  return rig.events();
}

describe('sequences', () => {
  const pair = (operator, select = '?a ?b') =>
    over('RANGE 10s', select, `{ [] :a ?a } ${operator} { [] :b ?b }`);

  it('SEQ wants A strictly before B, both still in the window', () => {
    const sent = [
      [1, '[] :a 1 .'],
      [1, '[] :b 1 .'],
      [2, '[] :b 2 .'],
      [11, '[] :b 3 .'],
    ];
    expect(eventsOf(pair('SEQ'), sent)).toEqual(['2 r a=1 b=2']);
  });

  it('OPTIONALSEQ lets B stand alone only if no A preceded it when it entered', () => {
    const sent = [
      [1, '[] :b 1 .'],
      [2, '[] :a 1 .'],
      [8, '[] :b 2 .'],
      [13, '[] :b 3 .'],
    ];
    expect(eventsOf(pair('OPTIONALSEQ'), sent)).toEqual(['1 r b=1', '8 r a=1 b=2', '13 r b=3']);
  });

  it('EQUALSOPTIONAL lets A stand alone if no B coincides', () => {
    const sent = [
      [1, '[] :a 1 . [] :b 1 .'],
      [2, '[] :a 2 .'],
      [3, '[] :b 3 .'],
    ];
    expect(eventsOf(pair('EQUALSOPTIONAL'), sent)).toEqual(['1 r a=1 b=1', '2 r a=2']);
  });

  it('match a plain operand within one event', () => {
    const rules = over('RANGE 10s', '?x', '{ ?x :a 1 ; :c 1 } SEQ { ?x :b 1 }');
    const sent = [
      [1, ':split :a 1 . :whole :a 1 ; :c 1 .'],
      [2, ':split :c 1 .'],
      [3, ':split :b 1 . :whole :b 1 .'],
    ];
    expect(eventsOf(rules, sent)).toEqual(['3 r x=whole']);
  });

  it('span their parts, and an event made from one keeps its interval on its stream', () => {
    const rules = `# @name runs
      REGISTER ISTREAM stream:runs AS CONSTRUCT { :pump :ran true } FROM NAMED WINDOW :w ON stream:in [RANGE 1m]
      WHERE { WINDOW :w { { [] :a ?a } SEQ { [] :b ?b } } } ;
      ${over('RANGE 1m', '?from ?to', '{ ?p :ran true } EQUALS { ?p :ran true } BIND(SECONDS(getSTARTTIME()) AS ?from) BIND(SECONDS(getENDTIME()) AS ?to)', 'stream:runs')}`;
    expect(
      eventsOf(rules, [
        [1, '[] :a 1 .'],
        [4, '[] :b 1 .'],
      ]),
    ).toEqual(['4 runs graph pump ran true', '4 r from=1 to=4']);
  });
});

it('gives the time of an event, and of the newest that holds a triple', () => {
  const sent = [
    [1, ':x :a 1 .'],
    [4, ':x :a 1 .'],
  ];
  expect(eventsOf(over('RANGE 10s', '(SECONDS(rg:time(?e)) AS ?at)', 'GRAPH ?e { ?x :a 1 }'), sent)).toEqual([
    '1 r at=1',
    '4 r at=4',
  ]);
  const csparql = `PREFIX f: <http://larkc.eu/csparql/sparql/jena/ext#>
    REGISTER QUERY r AS SELECT (SECONDS(f:timestamp(?x, :a, ?v)) AS ?at) FROM STREAM stream:in [RANGE 5s STEP 5s] WHERE { ?x :a ?v }`;
  expect(eventsOf(csparql, sent)).toEqual(['5 r at=4']);
});

it('reports once when two windows close together, and with the last report of the other when one does', () => {
  const rules = `# @name r
    SELECT ?a ?b FROM NAMED WINDOW :fast ON stream:in [RANGE 5s STEP 5s] FROM NAMED WINDOW :slow ON stream:in [RANGE 10s STEP 10s]
    WHERE { WINDOW :fast { ?x :a ?a } WINDOW :slow { ?x :b ?b } }`;
  expect(
    eventsOf(rules, [
      [1, ':x :b 1 .'],
      [6, ':x :a 2 .'],
      [11, ':x :a 3 .'],
    ]),
  ).toEqual(['10 r a=2 b=1', '15 r a=3 b=1']);
});

it('holds the readings of one property, from any source, in a window on that property', () => {
  const rig = new Rig({ rules: over('RANGE 10s', '?v', '?o sosa:hasSimpleResult ?v', 'prop:light') });
  rig.read(1, 'a', 'light', 5);
  rig.read(2, 'a', 'temperature', 6);
  expect([rig.events(), rig.engine.counts().windowEvents]).toEqual([['1 r v=5'], 1]);
});

it('stores an event once for all the rules whose windows are equal', () => {
  const rule = (name) =>
    over('RANGE PT10S STEP PT5S', '?v', '?x :a ?v')
      .replace('name r', `name ${name}`)
      .replaceAll(':w', `:${name}`);
  const rig = new Rig({ rules: `${rule('one')} ;\n${rule('two')}` });
  rig.send(1, ':x :a 1 .');
  expect(rig.engine.counts().windowEvents).toBe(1);
});

it('counts an event that misses all its windows, and lets a stale one into LATE windows alone', () => {
  const late = over('RANGE 10s STEP 10s NONEMPTY LATE 5s', '?v', '?x :a ?v');
  const rig = new Rig({ rules: `${late} ;\nSELECT * { ?x :a ?v FILTER(?v = 1) }` });
  rig.send(12, ':x :a 1 .', { time: 3000, stale: true });
  rig.send(16, ':x :a 2 .', { time: 4000 });
  rig.advance(60);
  expect([rig.events(), rig.engine.counts().late]).toEqual([['15 r v=1'], 1]);
});

it('raises one fault that names a full window, and goes on with its newest events', () => {
  const rig = new Rig(
    { rules: over('RANGE 10s STEP 10s NONEMPTY', '(MIN(?v) AS ?min)', '?x :a ?v') },
    { limits: { window: 3 } },
  );
  for (const n of [1, 2, 3, 4, 5]) rig.send(n, `:x :a ${n} .`);
  rig.advance(10);
  expect(rig.drafts()).toMatchObject([
    {
      rule: 'r',
      kind: 'fault',
      message: expect.stringContaining(
        '<urn:x:w> ON stream:in [RANGE 10s STEP 10s] has reached 3 events (limits.window)',
      ),
    },
    { values: { min: 3 } },
  ]);
});

describe('a step of the clock', () => {
  it('leaves an event in a sliding window the time that it had left', () => {
    const rig = new Rig({ rules: `# @emit changes\n${over('RANGE 10s', '?v', '?x :a ?v')}` });
    rig.send(1, ':x :a 1 .');
    rig.engine.step(4000, 1_000_000);
    rig.restart(1001);
    rig.advance(2000);
    expect(rig.events()).toEqual(['1 r v=1', '1007 r withdrawn v=1']);
  });

  it('loses no event to a restart, wherever the last commit before it fell', () => {
    for (let committed = 124; committed <= 130; committed++) {
      const rig = new Rig({ rules: over('RANGE 1h', '(COUNT(*) AS ?n)', '?o sosa:hasSimpleResult ?v') });
      for (let second = 1; second <= committed + 2; second++) {
        rig.read(second, 'probe', 't', second);
        if (second === committed) rig.commit();
      }
      rig.engine.step(200_000, 900_000);
      rig.restart(901);
      expect(rig.engine.counts().windowEvents).toBe(committed + 2);
    }
  });

  it('skips the windows that it jumps over, and makes no report twice', () => {
    const rig = new Rig({ rules: over('RANGE 10s STEP 10s', '(COUNT(*) AS ?n)', '?x :a ?v') });
    rig.engine.step(12_000, 105_000);
    rig.engine.step(111_000, 95_000);
    rig.advance(120);
    expect(rig.events()).toEqual(['10 r n=0', '110 r n=0', '120 r n=0']);
  });
});
