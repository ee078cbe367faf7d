import { execFileSync } from 'node:child_process';
import { expect, it } from 'vitest';

/** Runs a module that imports the built package by its name, and gives the JSON that it prints. */
const run = (program) =>
  JSON.parse(
    execFileSync(process.execPath, ['--expose-gc', '--input-type=module', '-e', program], {
      encoding: 'utf8',
    }),
  );

it('loads neither SQLite nor a transport', () => {
  const scripts = run(`
    import { Session } from 'node:inspector';
    const { createEngine } = await import('retegate');
    const engine = await createEngine({ rules: 'ASK {}', reasoning: 'rdfs' });
    engine.push('urn:x:in', [], 0);
    engine.update('CLEAR ALL');
    engine.query('ASK {}');

    // The debugger names every script that has been compiled, however it was loaded.
    const [session, scripts] = [new Session(), []];
    session.connect();
    session.on('Debugger.scriptParsed', ({ params }) => scripts.push(params.url));
    session.post('Debugger.enable');
    console.log(JSON.stringify(scripts));`);
  const found = (pattern) => [...new Set(scripts.flatMap((url) => pattern.exec(url)?.[1] ?? []))].sort();

  expect(found(/^(?!.*node_modules).*\/dist\/(\w+)\//)).toEqual([
    'engine',
    'library',
    'model',
    'rdf',
    'rete',
    'sparql',
  ]);
  const packages = found(/node_modules\/((?:@[^/]+\/)?[^/]+)/);
  expect(packages).toContain('n3');
  expect(packages.filter((name) => /sqlite|mqtt|aedes|nats|serial|modbus|fastify|^ws$/.test(name))).toEqual(
    [],
  );
});

it('holds no more memory after many pushes than after a few', { timeout: 120_000 }, () => {
  const rules = `PREFIX : <urn:x:>
    SELECT (AVG(?v) AS ?mean) FROM NAMED WINDOW :w ON ANY STREAM [RANGE 1s STEP 100ms] { WINDOW :w { ?s :n ?v } } ;
    REGISTER ISTREAM :out AS CONSTRUCT { ?s :seen ?now } { ?s :n ?v BIND(NOW() AS ?now) } ;
    SELECT ?s { STREAM :out [RANGE 50ms] { ?s :seen ?now } } ;
    DELETE { :last :is ?old } INSERT { :last :is ?v . GRAPH rg:timers { ?s rg:after "PT0.1S"^^xsd:duration } }
    WHERE { ?s :n ?v OPTIONAL { :last :is ?old } FILTER(!BOUND(?old) || ?old != ?v) }`;
  const pushes = Number(process.env.LIBRARY_PUSHES ?? 40_000);
  const [before, after] = run(`
    import { DataFactory } from 'n3';
    import { createEngine } from 'retegate';
    const { namedNode, literal, quad } = DataFactory;
    const engine = await createEngine({ rules: ${JSON.stringify(rules)} });
    let time = 0;
    const heapAfter = (pushes) => {
      for (const end = time + pushes; time < end; time++)
        engine.push('urn:x:stream' + time, [quad(namedNode('urn:x:e' + time), namedNode('urn:x:n'), literal(time))], time);
      gc();
      return process.memoryUsage().heapUsed;
    };
    console.log(JSON.stringify([heapAfter(20_000), heapAfter(${pushes})]));`);
  // The cache of recent IRIs alone varies by about half of this.
  expect(after - before).toBeLessThan(1_500_000);
});
