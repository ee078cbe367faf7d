import { describe, expect, it } from 'vitest';
import { checkRules } from '../../src/engine/check.js';
import { Rig, rulesOf } from '../support/engine.js';

const forever = { in: { keep: 'forever' } };

describe('update rules', () => {
  it('fire by priority and then as written, and a match that has gone before its turn does not', () => {
    const claim = (who) => `DELETE { ?job a :Open } INSERT { ?job :takenBy :${who} } WHERE { ?job a :Open }`;
    const rig = new Rig({
      rules: `${claim('first')} ;\n# @priority 1\n${claim('urgent')} ;\n# @priority 1\n${claim('later')}`,
    });
    rig.send(1, ':j1 a :Open . :j2 a :Open .');
    expect(rig.facts()).toEqual(['j1 takenBy urgent', 'j2 takenBy urgent']);
  });

  it('fire on all their matches as one net change', () => {
    const rig = new Rig({
      rules: '# @no-loop\nDELETE { ?a :to ?b } INSERT { ?b :to ?a } WHERE { ?a :to ?b }',
      streams: forever,
    });
    rig.send(1, ':a :to :b . :b :to :a . :b :to :c .');
    expect(rig.facts()).toEqual(['a to b', 'b to a', 'c to b']);
  });

  it('hide from queries what they insert and delete within a tick', () => {
    const rig = new Rig({
      rules: `INSERT { :door :is :ajar } WHERE { ?e a :Knock } ;
        DELETE WHERE { :door :is :ajar } ;
        SELECT * { :door :is ?state }`,
    });
    rig.send(1, '[] a :Knock .');
    expect([rig.events(), rig.engine.rules()[1].firings]).toEqual([[], 1]);
  });

  it('fire again on a match that went and came back within the tick', () => {
    const rig = new Rig({
      rules: `# @priority 1
        INSERT { [] a :Entry } WHERE { :lamp :is :on } ;
        DELETE { :lamp :is :on } INSERT { :lamp :is :off } WHERE { ?e a :Blink } ;
        DELETE { :lamp :is :off } INSERT { :lamp :is :on } WHERE { :lamp :is :off }`,
      facts: ':lamp :is :on .',
    });
    rig.send(1, '[] a :Blink .');
    expect(rig.facts().filter((fact) => fact.endsWith('Entry'))).toHaveLength(2);
  });

  it('put facts in rg:tick for one tick', () => {
    const rig = new Rig({
      rules: `INSERT { GRAPH rg:tick { :bell :rang true } } WHERE { ?e a :Knock } ;
        # @name rang
        ASK { GRAPH rg:tick { :bell :rang true } }`,
    });
    rig.send(1, '[] a :Knock .');
    rig.send(2, '[] a :Knock .');
    expect([rig.events(), rig.facts()]).toEqual([['1 rang', '2 rang'], []]);
  });
});

describe('a match', () => {
  const eventsOf = (query, ...updates) => {
    const rig = new Rig({ rules: `# @name r\n# @emit changes\n${query}` });
    updates.forEach((update, index) => rig.update(index + 1, update));
    return rig.events();
  };

  it('is one however many branches of a UNION give it', () => {
    const updates = ['INSERT DATA { :a :p 1 ; :q 1 }', 'DELETE DATA { :a :p 1 }', 'DELETE DATA { :a :q 1 }'];
    expect(eventsOf('SELECT ?s { { ?s :p 1 } UNION { ?s :q 1 } }', ...updates)).toEqual([
      '1 r s=a',
      '3 r withdrawn s=a',
    ]);
  });

  it('stays while an EXISTS under || changes and the filter still holds', () => {
    const query = 'SELECT ?s { ?s :p ?v FILTER(?v > 0 || EXISTS { ?s :q 1 }) }';
    expect(eventsOf(query, 'INSERT DATA { :a :p 1 }', 'INSERT DATA { :a :q 1 }')).toEqual(['1 r s=a']);
  });

  it('is its output row under GROUP BY, whatever only HAVING reads', () => {
    const query = 'SELECT ?s { ?s :p ?v } GROUP BY ?s HAVING(COUNT(*) > 1)';
    expect(eventsOf(query, 'INSERT DATA { :a :p 1, 2 }', 'INSERT DATA { :a :p 3 }')).toEqual(['1 r s=a']);
  });

  it('is each row under LIMIT, equal ones too, in the order asked for', () => {
    const query = 'SELECT ?v { ?s :p ?v } ORDER BY DESC(?v) LIMIT 3';
    expect(eventsOf(query, 'INSERT DATA { :a :p 5, 1 . :b :p 5, 4 }')).toEqual([
      '1 r v=5',
      '1 r v=5',
      '1 r v=4',
    ]);
  });

  it('has the NOW of the tick in which it appeared, wherever that is bound, and is withdrawn with it', () => {
    const query = 'SELECT (SECONDS(?now) AS ?at) { BIND(NOW() AS ?now) ?s :p 1 . ?s :q 1 }';
    const updates = ['INSERT DATA { :a :p 1 }', 'INSERT DATA { :a :q 1 }', 'DELETE DATA { :a :p 1 }'];
    expect(eventsOf(query, ...updates)).toEqual(['2 r at=2', '3 r withdrawn at=2']);
  });

  it('lends its NOW to its EXISTS', () => {
    const query =
      'SELECT ?s { ?s a :Call FILTER EXISTS { ?s :open ?until FILTER(SECONDS(NOW()) < ?until) } }';
    const updates = [
      'INSERT DATA { :a :open 3 . :b :open 3 }',
      'INSERT DATA { :a a :Call }',
      'INSERT DATA { :b a :Call }',
    ];
    expect(eventsOf(query, ...updates)).toEqual(['2 r s=a']);
  });

  it('of a DESCRIBE gives one graph for each resource, with what is new about it', () => {
    const updates = ['INSERT DATA { :a :p 1 ; :q 2 . :b :q 3 }', 'INSERT DATA { :a :q 4 }'];
    expect(eventsOf('DESCRIBE ?s { ?s :p 1 }', ...updates)).toEqual([
      '1 r graph a p 1 a q 2',
      '2 r graph a q 4',
    ]);
  });
});

describe('a runaway', () => {
  const SPIN =
    '# @name spin\nDELETE { ?e :spin ?n } INSERT { ?e :spin ?m } WHERE { ?e :spin ?n BIND(?n + 1 AS ?m) }';
  const SEEN = '# @name seen\nSELECT ?e { ?e a :Event }';
  const options = { limits: { firings: 20, rows: 200 } };

  it('is suspended after three faults, across a restart, until a reload', () => {
    const files = { rules: `${SPIN} ;\n${SEEN}` };
    const rig = new Rig(files, options);
    for (const at of [1, 2, 3]) expect(rig.send(at, ':e a :Event ; :spin 0 .').accepted).toBe(true);
    expect(rig.drafts().at(-2).message).toMatch(
      /"spin" did not settle.*limits\.firings.*suspended until a reload/,
    );
    rig.restart(4);
    rig.send(5, ':e a :Event ; :spin 0 .');
    rig.reload(6, files);
    rig.send(7, ':e a :Event ; :spin 0 .');
    expect(rig.events()).toEqual(['5 seen e=e', '7 spin fault', '7 seen e=e']);
  });

  it('is no runaway when many timers or many rules each fire once', () => {
    const rules = Array.from(
      { length: 30 },
      (_, n) => `INSERT { ?t :rang ${n} } WHERE { GRAPH rg:fired { ?t rg:due ?due } }`,
    );
    const rig = new Rig({ rules: rules.join(';\n') }, options);
    for (let n = 0; n < 30; n++)
      rig.update(0, `INSERT DATA { GRAPH rg:timers { :t${n} rg:after "PT1S"^^xsd:duration } }`);
    rig.advance(1);
    expect([rig.events(), rig.facts().length]).toEqual([[], 900]);
  });

  it('is named when its join makes too many rows, and the network is sound afterwards', () => {
    const rig = new Rig(
      { rules: `${SEEN} ;\n# @name square\nASK { ?a :n ?x . ?b :n ?y }`, streams: forever },
      options,
    );
    rig.send(1, `:e a :Event ; :n ${Array.from({ length: 40 }, (_, n) => n)} .`);
    expect(rig.drafts()).toMatchObject([
      { rule: 'square', message: expect.stringMatching(/cross product \(limits\.rows\)/) },
      { rule: 'seen' },
    ]);
    rig.update(2, 'DELETE WHERE { :e :n ?n }');
    rig.send(3, ':f a :Event ; :n 1 .');
    expect(rig.events()).toEqual(['3 seen e=f', '3 square']);
  });

  it('through a timer that is always due ends with one fault', () => {
    const again =
      'INSERT { GRAPH rg:timers { ?t rg:after "PT0S"^^xsd:duration } } WHERE { { ?t a :Start } UNION { GRAPH rg:fired { ?t rg:due ?due } } }';
    const rig = new Rig({ rules: `# @name again\n${again}` }, options);
    rig.send(1, ':t a :Start .');
    expect([rig.events(), rig.engine.timers()]).toEqual([['1 again fault'], []]);
  });

  it('through its own stream ends with one fault', () => {
    const rules =
      '# @name echo\nREGISTER ISTREAM stream:echo AS CONSTRUCT { [] a :Ping } WHERE { ?e a :Ping }';
    const rig = new Rig({ rules }, options);
    rig.send(1, '[] a :Ping .');
    expect(rig.drafts().filter(({ kind }) => kind === 'fault')).toHaveLength(1);
    expect(rig.engine.nextDue()).toBeUndefined();
  });

  it('does not keep an event from expiring', () => {
    const rules = `INSERT { :x :spin 0 } WHERE { :x :armed true FILTER NOT EXISTS { ?e a :Event } } ;\n${SPIN}`;
    const rig = new Rig({ rules, streams: { in: { keep: 5000 } } }, options);
    rig.send(1, ':e a :Event .');
    rig.update(2, 'INSERT DATA { :x :armed true }');
    rig.advance(10);
    expect([rig.events(), rig.facts()]).toEqual([['6 spin fault'], ['x armed true', 'x spin 0']]);
  });

  it('at the first start is left out, and the other rules run', () => {
    const rig = new Rig({ rules: `${SPIN} ;\n${SEEN}`, facts: ':e a :Event ; :spin 0 .' }, options);
    expect(rig.events()).toEqual(['0 spin fault', '0 seen e=e']);
  });
});

it('refuses what would pass the limit on facts, says so once, and still takes what replaces', () => {
  const rig = new Rig({}, { limits: { facts: 10 } });
  expect([1, 2, 3].map((at) => rig.read(at, `d${at}`, 't', 1).accepted)).toEqual([true, false, false]);
  expect(rig.read(4, 'd1', 't', 2).accepted).toBe(true);
  expect(rig.drafts()).toMatchObject([{ rule: 'gateway', message: expect.stringContaining('limits.facts') }]);
});

it('undoes an update request whole when one of its operations fails', () => {
  const rig = new Rig({ rules: 'SELECT * { ?s ?p ?o }' });
  const outcome = rig.update(1, 'INSERT DATA { :a :p 1 } ; COPY :missing TO :g');
  expect(outcome).toEqual({ accepted: false, reason: 'COPY: there is no graph <urn:x:missing>' });
  rig.update(2, 'INSERT DATA { :b :p 2 }');
  expect(rig.events()).toEqual(['2 rules s=b p=p o=2']);
});

describe('checking rules', () => {
  const warnings = (text) => checkRules(rulesOf(text));

  it('warns of a true cross product, and of none that a fact links or a constant anchors', () => {
    expect(warnings('SELECT * { ?a :p ?x . ?b :q ?y }')).toEqual([
      expect.stringMatching(/^rules\.rq:1:1: .*\?a \?x share no variable with those with \?b \?y/),
    ]);
    expect(warnings('SELECT * { ?a :p ?x . ?b :q ?y . ?a :knows ?b . :site :limit ?l }')).toEqual([]);
  });

  it('refuses more OPTIONALSEQs than it can plan', () => {
    const chain = Array.from({ length: 30 }, (_, n) => `{ ?s :p ${n} }`).join(' OPTIONALSEQ ');
    expect(() => warnings(`ASK FROM NAMED WINDOW :w ON :s [RANGE 5s] { WINDOW :w { ${chain} } }`)).toThrow(
      /rules\.rq:1:1: .*8 OPTIONALSEQs at most/,
    );
  });

  it('refuses a write to a graph of the gateway, and an unknown function, with their place', () => {
    expect(() => warnings('\nINSERT DATA { GRAPH rg:latest { :a :p 1 } }')).toThrow(
      /rules\.rq:2:1: .*only the gateway writes/,
    );
    expect(() => warnings('ASK { FILTER(:nothing(1)) }')).toThrow(
      /rules\.rq:1:\d+: .*no function <urn:x:nothing>/,
    );
  });
});
