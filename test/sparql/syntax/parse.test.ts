import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { checkRules } from '../../../src/engine/check.js';
import { runQuery } from '../../../src/engine/one-off.js';
import { Problem } from '../../../src/model/problem.js';
import { standardPrefixes } from '../../../src/rdf/namespaces.js';
import { termText } from '../../../src/rdf/nquads.js';
import { DEFAULT_GRAPH, iri } from '../../../src/rdf/term.js';
import { fingerprint } from '../../../src/sparql/syntax/fingerprint.js';
import { parseQuery, parseRules, parseUpdate } from '../../../src/sparql/syntax/parse.js';
import { forUs, query as generatedQuery } from '../../oracle/generator.js';

const options = { file: 'rules/door.rq', prefixes: standardPrefixes('local') };
const rules = (text) => parseRules(text, options);
const repeated = (count, make, between = ' ') =>
  Array.from({ length: count }, (_, index) => make(index)).join(between);
const answers = (text) =>
  runQuery(parseQuery(text, options), [], { now: 0, seed: 's', timezone: 'UTC' }).rows.map((row) =>
    row.map((term) => term?.value),
  );

describe('a rule file', () => {
  it('names rules after the file and their place in it', () => {
    const parsed = rules('ASK {} ;\n# @name second\nASK {} ;\nINSERT DATA {} ;');
    expect(parsed.map(({ name, named, at }) => [name, named, at.line])).toEqual([
      ['door', false, 1],
      ['second', true, 3],
      ['door-3', false, 4],
    ]);
  });

  it('may be empty, or all comments', () => {
    expect(rules('')).toEqual([]);
    expect(rules('# @name off\n# ASK {}\nPREFIX a: <a:>')).toEqual([]);
  });

  it('carries prefixes and base forward, and lets them be declared again', () => {
    const parsed = rules(
      'BASE <http://x/a/> PREFIX p: <b#> DESCRIBE p:c ; DESCRIBE p:d <../e> ; PREFIX rg: <urn:mine:> DESCRIBE rg:f',
    );
    expect(parsed.flatMap(({ operation }) => operation.resources.map(({ value }) => value))).toEqual([
      'http://x/a/b#c',
      'http://x/a/b#d',
      'http://x/e',
      'urn:mine:f',
    ]);
  });

  it('reads every annotation, above or among the prefixes, with a BOM and CRLF', () => {
    const text =
      '\uFEFF#@name "a b"\n## @priority -3 @no-loop\nPREFIX a: <a:>\n# @emit changes\n\n# @kind raised\n# @rule cold\n# @value ?v "avg(t, 5m)"\nASK {}';
    expect(rules(text.replaceAll('\n', '\r\n'))[0]).toMatchObject({
      name: 'a b',
      priority: -3,
      noLoop: true,
      emitChanges: true,
      eventKind: 'raised',
      reportsAs: 'cold',
      valueKeys: new Map([['v', 'avg(t, 5m)']]),
      at: { file: 'rules/door.rq', line: 9, column: 1 },
    });
  });

  it('leaves ordinary comments alone', () => {
    const text =
      '# @author me\n# @date today\n# @note see a@name.org\n# use @name to name a rule\nASK { ?s ?p "# @nmae", <a#@nmae> }';
    expect(rules(text)[0]).toMatchObject({ name: 'door', named: false });
  });

  it('does not give a rule the annotations of one that is put in comments', () => {
    expect(rules('# @name old\n# @priority 9\n# ASK { ?s ?p ?o } ;\nASK {}')[0]).toMatchObject({
      name: 'door',
      priority: 0,
    });
  });

  it('gives each rule a text that parses to the same rule alone', () => {
    const text =
      'BASE <http://x/> PREFIX p: <y#> ASK { ?a p:q <z> } ;\n# @name "a b"\n# @priority 2\n# @value ?a "k k"\nSELECT ?a { ?a p:\\u0072 dev:x # why\n} # end';
    for (const rule of rules(text)) {
      const [again, ...others] = parseRules(rule.text, { file: 'door.rq', prefixes: {} });
      expect([again.name, fingerprint(again), others]).toEqual([rule.name, fingerprint(rule), []]);
    }
  });
});

describe('terms', () => {
  it.each([
    ['dev:aa:bb:cc', '<urn:retegate:device:local:aa:bb:cc>'],
    ['dev:Nexus\\/2%20b', '<urn:retegate:device:local:Nexus/2%20b>'],
    ['.5', '".5"^^<http://www.w3.org/2001/XMLSchema#decimal>'],
    ['-.5e1', '"-.5e1"^^<http://www.w3.org/2001/XMLSchema#double>'],
    ['+007', '"+007"^^<http://www.w3.org/2001/XMLSchema#integer>'],
    ['"a\\u0022\\u000A\\U0001F321"', '"a\\"\\n🌡"'],
    ['"C:\\\\u0041"', '"C:\\\\u0041"'],
    ['"""a "(" # b"""@EN-gb', '"a \\"(\\" # b"@en-gb'],
  ])('%s is kept as written', (written, expected) => {
    expect(termText(parseUpdate(`INSERT DATA { <s> <p> ${written} }`, options)[0].inserts[0][2])).toBe(
      expected,
    );
  });
});

describe('translation', () => {
  it('applies operators from the left', () => {
    expect(answers('SELECT (10-3-2 AS ?a) (8/2/2 AS ?b) (1 -2*3 AS ?c) (1 NOT\n\tIN (2) AS ?d) {}')).toEqual([
      ['5', expect.stringMatching(/^2(\.0)?$/), '-5', 'true'],
    ]);
  });

  it('lets HAVING see what SELECT names', () => {
    expect(
      answers(
        'SELECT ?k (SUM(?v) AS ?sum) { VALUES (?k ?v) { (1 2) (1 9) (2 3) } } GROUP BY ?k HAVING(?sum > 5)',
      ),
    ).toEqual([['1', '11']]);
  });

  it('takes rg:first and rg:last as aggregates', () => {
    const rows = '("b" "2026-01-02T00:00:00Z"^^xsd:dateTime) ("c" "2026-01-01T00:00:00Z"^^xsd:dateTime)';
    expect(
      answers(`SELECT (rg:first(?v, ?t) AS ?f) (rg:last(?v, ?t) AS ?l) { VALUES (?v ?t) { ${rows} } }`),
    ).toEqual([['c', 'b']]);
  });

  it('makes the graph of WITH the default one, even if it does not exist yet', () => {
    const [update] = parseUpdate('WITH <g> INSERT { <s> <p> <o> } WHERE {}', options);
    expect(update.inserts[0][3]).toEqual(iri('g'));
    expect(update.dataset).toEqual({ defaultGraphs: [iri('g')], namedGraphs: [] });
  });

  it.each([
    ['GRAPH <h> { ?s <p> ?o } FILTER NOT EXISTS { ?s <p> ?o }', [], ['1', '2']],
    ['GRAPH <h> { ?s <p> ?o } FILTER NOT EXISTS { ?s <p> ?o }', ['1'], ['2']],
    ['GRAPH ?h { ?s <p> ?o } OPTIONAL { ?s <q>+ ?other }', [], ['1', '2']],
    ['GRAPH <h> { ?s <p> ?o } ?s <p> ?o', ['2'], ['2']],
  ])('reads other graphs beside that of WITH: %s, with %j in it', (where, held, found) => {
    const [{ pattern }] = parseUpdate(`WITH <g> INSERT { ?s <p> ?o } WHERE { ${where} }`, options);
    const quadsIn = (graph, objects) => objects.map((object) => [iri('s'), iri('p'), iri(object), graph]);
    const quads = [
      ...quadsIn(iri('h'), ['1', '2']),
      ...quadsIn(iri('g'), held),
      ...quadsIn(DEFAULT_GRAPH, ['1']),
    ];
    const query = parseQuery('SELECT ?o { ?s ?p ?o }', options);
    const { rows } = runQuery({ ...query, pattern: { ...query.pattern, input: pattern } }, quads, {
      now: 0,
      seed: 's',
      timezone: 'UTC',
    });
    expect(rows.map(([object]) => object.value).sort()).toEqual(found);
  });

  it('allows LOAD in a request', () => {
    expect(parseUpdate('LOAD SILENT <a.ttl>', options)).toEqual([
      { kind: 'load', source: iri('a.ttl'), into: DEFAULT_GRAPH, silent: true },
    ]);
  });
});

describe('a fault is reported at the marked place', () => {
  it.each([
    ['»SELCT * {}', 'did you mean "SELECT"?'],
    ['ASK {}\n»ASK {}', 'expected ";" before "ASK"'],
    ['ASK { ?s a ?t\r\n  »?s ?p ?o }', 'expected "." or "}" before "?s"'],
    ['ASK { ?s ?p ?o»\n\n', 'the text ends here'],
    ['ASK { ?s ?p »}', 'a triple has a subject, a predicate and an object'],
    ['ASK { ?s ?p »"open }', 'not closed'],
    ['ASK { ?s ?p »"\\d" }', 'unknown escape'],
    ['ASK { ?s ?p »<http://a b> }', 'this IRI is not closed'],
    ['ASK { ?s ?p "\\u0041\\u0042", »“a” }', 'U+201C'],
    ['ASK { ?s ?p »\u001b[2J }', '"\\u001b"'],
    ['ASK { ?s »soas:x ?o }', 'did you mean "sosa"?'],
    ['ASK { ?s »constructor:x ?o }', 'unknown prefix'],
    ['ASK { FILTER(?a »and ?b) }', 'write &&'],
    ['ASK { FILTER(?a =»= 1) }', 'write = to compare'],
    ['ASK { FILTER(»squareroot(2)) }', 'unknown function'],
    ['»@prefix a: <a:> .', 'is Turtle'],
    ['ASK { ?s ?p ?o »SERVICE <x> {} }', 'SERVICE is not supported'],
    ['ASK {} ;\n»LOAD <x>', 'LOAD cannot be a standing rule'],
    ['# »@nmae x\nASK {}', 'did you mean "@name"?'],
    ['# »@noloop\nASK {}', 'did you mean "@no-loop"?'],
    ['# »@priority high\nASK {}', '# @priority 10'],
    ['# »@emit change\nASK {}', '# @emit changes'],
    ['# »@kind rased\nASK {}', 'did you mean "raised"?'],
    ['ASK {\n# »@priority 1\n}', 'stands inside a rule'],
    ['# @name a\nASK {} ;\n# @name a\n»ASK {}', 'the rule on line 2 is also named "a"'],
    ['ASK { { ?s ?p ?o } BIND(1 AS »?o) }', 'BIND cannot set ?o'],
    ['SELECT (1 AS »?o) { ?s ?p ?o }', 'SELECT cannot set ?o'],
    ['SELECT »?s (SUM(?o) AS ?n) { ?s ?p ?o }', '?s is not grouped'],
    ['ASK { { SELECT (STR(»?o) AS ?n) { ?s ?p ?o } GROUP BY ?s } }', '?o is not grouped'],
    ['SELECT »* { ?s ?p ?o } GROUP BY ?s', 'SELECT * cannot be used with groups'],
    ['ASK { FILTER(»COUNT(*) > 1) }', 'only in SELECT, HAVING and ORDER BY'],
    ['SELECT (EXISTS { FILTER(1 < »COUNT(*)) } AS ?e) {}', 'only in SELECT, HAVING and ORDER BY'],
    ['SELECT (SUM(»MAX(?o)) AS ?n) {}', 'cannot hold another'],
    ['SELECT (»rg:last(?o) AS ?n) {}', 'a value and its time'],
    ['ASK { _:a ?p ?o OPTIONAL { »_:a ?q ?r } }', '_:a is already used'],
    ['ASK { VALUES (?a ?b) { (1 2) »(3) } }', 'must have 2 values, not 1'],
    ['INSERT DATA { »?s <p> 1 }', 'cannot hold the variable ?s'],
    ['DELETE { <s> <p> »[] } WHERE {}', 'cannot hold a blank node'],
  ])('%j', (marked, cause) => {
    const lines = marked.slice(0, marked.indexOf('»')).split('\n');
    const parse = () => rules(marked.replace('»', ''));
    expect(parse).toThrow(`rules/door.rq:${lines.length}:${lines.at(-1).length + 1}: `);
    expect(parse).toThrow(cause);
  });

  it('when a query is given for an update, or the reverse', () => {
    expect(() => parseQuery(' CLEAR ALL', options)).toThrow(':1:2: this is an update');
    expect(() => parseUpdate(' ASK {}', options)).toThrow(':1:2: this is a query');
    expect(() => parseQuery('ASK {} ; ASK {}', options)).toThrow(':1:10: only one query');
    expect(() => parseQuery('ASK FROM STREAM <s> [RANGE 1s] {}', options)).toThrow(
      ':1:5: a window needs a standing rule',
    );
  });

  it('and briefly, however a query is damaged', () => {
    const damage = fc.constantFrom(
      '',
      '"',
      '{',
      '}',
      '(',
      ')',
      '[',
      ';',
      '.',
      '\\',
      '#',
      '<',
      ' a ',
      ' SEQ ',
      '[RANGE',
      '\0',
    );
    const property = fc.property(
      generatedQuery,
      fc.nat(),
      fc.nat(6),
      damage,
      (generated, place, cut, inserted) => {
        const text = forUs(generated);
        const at = place % text.length;
        try {
          rules(text.slice(0, at) + inserted + text.slice(at + cut));
        } catch (error) {
          expect(error).toBeInstanceOf(Problem);
          expect(error.at.column).toBeLessThanOrEqual(text.length + inserted.length + 1);
          expect(error.reason).toMatch(/^[^\n]{10,200}$/);
          expect(error.reason).not.toContain('something else');
        }
      },
    );
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

describe('depth', () => {
  const nested = (open, inner, close) => (depth) => open.repeat(depth) + inner + close.repeat(depth);
  const filter = (expression) => (depth) => `FILTER(${expression(depth)})`;

  it.each([
    ['groups', nested('{', '', '}')],
    ['calls', filter(nested('1||1&&1=1+1*-ABS(', '1', ')'))],
    ['EXISTS', nested('?s ?p ?o FILTER NOT EXISTS {', '', '}')],
    ['blank nodes', (depth) => `?s ?p ${nested('[ <p> ', '1', ']')(depth)}`],
    ['paths', (depth) => `?s ${nested('(', '<p>', ')*')(depth)} ?o`],
  ])('of %s is planned up to the limit, and refused past it', (_, make) => {
    expect(() => checkRules(rules(`ASK { ${make(48)} }`))).not.toThrow();
    expect(() => rules(`ASK {\n${make(10_000)} }`)).toThrow(
      /door.rq:2:\d+: .*more than 50 deep.*rule_nesting/,
    );
  });

  it.each([
    ['sums', (length) => `?s ?p ?o FILTER(${repeated(length, () => '?o', '+')})`],
    ['OPTIONALs', (length) => repeated(length, (index) => `OPTIONAL { ?s <p${index}> ?o }`)],
    ['triples', (length) => repeated(length, (index) => `?s <p${index}> ?o .`)],
  ])('of a chain of %s is planned up to the limit, and refused past it', (_, make) => {
    expect(() => checkRules(rules(`ASK { ${make(480)} }`))).not.toThrow();
    expect(() => rules(`\nASK { ${make(10_000)} }`)).toThrow(/door.rq:2:\d+: .*more than 500 deep/);
  });

  it('does not grow with a list of alternatives', () => {
    expect(
      answers(
        `SELECT ?v { VALUES ?v { -1 9999 } FILTER(${repeated(10_000, (index) => `?v=${index}`, '||')}) }`,
      ),
    ).toEqual([['9999']]);
  });

  it('follows the limit that is given', () => {
    expect(() => parseRules('ASK { { { } } }', { ...options, nesting: 2 })).toThrow(':1:9: ');
  });

  it('of white space after a keyword costs nothing', () => {
    expect(rules(`DELETE${' '.repeat(500)}{} INSERT${'\n '.repeat(500)}{} WHERE {}`)).toHaveLength(1);
  });
});

describe('a fingerprint', () => {
  const of = (text) => fingerprint(rules(text)[0]);
  const original = 'INSERT { _:n <urn:x:r> ?v } WHERE { _:o a sosa:X ; <urn:x:v> ?v FILTER(?v > 1) }';

  it('ignores name, layout, comments, prefixes and blank-node labels', () => {
    const same =
      '# @name other\nPREFIX x: <urn:x:>\ninsert { [] x:r $v }\nwhere { # why\n [ rdf:type sosa:X ; x:v ?v ] .\n filter((?v)>1) }';
    expect(of(same)).toBe(of(original));
  });

  it('changes with any part of the meaning', () => {
    const window = (extent) => `ASK { STREAM <s> [${extent}] {} }`;
    const texts = [
      original,
      ...[
        ['> 1', '> 1.0'],
        ['> 1', '>= 1'],
        ['sosa:X', '"http://www.w3.org/ns/sosa/X"'],
        ['_:n', '?n'],
      ].map(([from, to]) => original.replace(from, to)),
      ...['priority 1', 'no-loop', 'emit changes', 'kind raised', 'rule r', 'value ?v k'].map(
        (annotation) => `# @${annotation}\n${original}`,
      ),
      ...['ALL', 'NOW', 'RANGE 1s'].map(window),
    ];
    expect(new Set(texts.map(of)).size).toBe(texts.length);
  });
});
