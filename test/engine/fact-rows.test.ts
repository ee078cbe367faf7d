import fc from 'fast-check';
import { expect, it } from 'vitest';
import { storedQuads } from '../../src/engine/stored.js';
import { encodeQuad } from '../../src/rdf/codec.js';
import { blank, DEFAULT_GRAPH, iri, languageLiteral, literal } from '../../src/rdf/term.js';
import { Rig, search } from '../support/engine.js';
import { commit, DAY, NOON, openStore, scratchFolder } from '../support/store.js';

const factChanges = (rig) => rig.engine.takeChanges().filter(({ section }) => section === 'engine.fact');

it('a fact that replaces another takes over its row, and one that only goes is not spelt out', () => {
  const rig = new Rig({});
  rig.update(1, 'INSERT DATA { :a :is 1 . :b :is 1 }');
  rig.commit();
  rig.update(2, 'DELETE DATA { :a :is 1 } ; INSERT DATA { :a :is 2 }');
  const [replaced, ...others] = factChanges(rig);
  expect(others).toEqual([]);
  expect(rig.rows.get(`engine.fact ${replaced.key}`).value).toMatch(/urn:x:a.*1$/);
  expect(replaced.value).toMatch(/urn:x:a.*2$/);
  rig.update(3, 'DELETE DATA { :a :is 2 }');
  expect(factChanges(rig)).toEqual([{ ...replaced, value: undefined }]);
});

it('the rows are the facts, through any changes, commits and restarts', () => {
  const change = fc.tuple(fc.constantFrom('INSERT', 'DELETE'), fc.nat(5));
  const step = fc.oneof({ arbitrary: change, weight: 4 }, fc.constantFrom(['commit'], ['restart']));
  const property = fc.property(fc.array(step, { maxLength: 40, size: 'max' }), (steps) => {
    const [rig, present] = [new Rig({}), new Set()];
    for (const [at, [action, number]] of [...steps, ['restart']].entries()) {
      if (action === 'commit') rig.commit();
      else if (action === 'restart') rig.restart(at);
      else rig.update(at, `${action} DATA { :a :is :${number} }`);
      if (action === 'INSERT') present.add(`a is ${number}`);
      if (action === 'DELETE') present.delete(`a is ${number}`);
      expect(rig.facts()).toEqual([...present].sort());
    }
  });
  fc.assert(property, search(100));
});

it('any text comes back whole from the database', () => {
  const texts = ['', ' ', '1 2 3 ', '"', '\0after', 'a\nb', '\ud800', '\udc00x', '😀', '\\u0041', '_', '<'];
  const quads = texts.flatMap((text) => [
    [iri(`urn:s${text}`), iri(`urn:p${text}`), literal(text), DEFAULT_GRAPH],
    [blank(`b${text}`), iri('urn:p'), languageLiteral(text, 'de'), iri(`urn:g${text}`)],
    [iri('urn:s'), iri('urn:p'), literal(text, `urn:t${text}`), DEFAULT_GRAPH],
  ]);
  const rig = new Rig({});
  rig.engine.update([{ kind: 'data', deletes: [], inserts: quads }], 0);
  const stated = [...rig.engine.quads()].map(encodeQuad);
  const store = openStore(scratchFolder());
  commit(store, { state: rig.engine.takeChanges() });
  // A day later the journal is folded into the table of state.
  commit(store, { time: NOON + DAY });

  expect(stated).toHaveLength(quads.length);
  expect([...storedQuads(store.read, 'local')].map(encodeQuad)).toEqual(expect.arrayContaining(stated));
});

it('an event that has lost a triple lets go of nothing that has taken its place', () => {
  const rig = new Rig({ streams: { in: { keep: 10_000 } } });
  rig.send(1, ':a :is 1, 2 .');
  rig.update(2, 'DELETE DATA { :a :is 1 }');
  rig.send(3, ':b :is 1 .');
  rig.restart(4);
  expect(rig.facts()).toEqual(['a is 2', 'b is 1']);
  rig.update(5, 'DELETE DATA { :a :is 2 }');
  rig.send(6, ':c :is 1 .');
  rig.advance(12);
  expect(rig.facts()).toEqual(['b is 1', 'c is 1']);
});
