import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Rig, search } from '../support/engine.js';

const files = (limit?) => ({
  devices: [{ name: 'a', tags: limit === undefined ? {} : { limit } }],
  streams: { in: { keep: 'latest' } },
  rules: '# @name copy\nINSERT { dev:a tag:limit ?v } WHERE { GRAPH rg:tick { :ask :value ?v } }',
});
const values = (rig) => rig.facts().flatMap((fact) => /limit>? (.*)/.exec(fact)?.[1] ?? []);

test('a tag has the value written last, whoever wrote it, through restarts', () => {
  const value = fc.integer({ min: 1, max: 3 });
  const kind = fc.constantFrom('file', 'update', 'rule', 'set', 'reset', 'restart', 'reload');
  fc.assert(
    fc.property(fc.array(fc.tuple(kind, value), { maxLength: 12 }), (steps) => {
      let [inFile, expected] = [1, 1];
      const rig = new Rig(files(inFile));
      for (const [at, [kind, given]] of steps.entries()) {
        if (kind === 'file') rig.reload(at, files(given));
        if (kind === 'update') rig.update(at, `INSERT DATA { dev:a tag:limit ${given} }`);
        if (kind === 'rule') rig.update(at, `INSERT DATA { GRAPH rg:tick { :ask :value ${given} } }`);
        if (kind === 'set') rig.engine.setTag('a', 'limit', given, at * 1000);
        if (kind === 'reset') rig.engine.setTag('a', 'limit', undefined, at * 1000);
        if (kind === 'restart') rig.restart(at);
        if (kind === 'reload') rig.reload(at, files(inFile));

        if (kind === 'file' && given !== inFile) inFile = expected = given;
        if (['update', 'rule', 'set'].includes(kind)) expected = given;
        if (kind === 'reset') expected = inFile;
        expect(values(rig)).toEqual([String(expected)]);
        expect(rig.engine.tags('a')).toEqual({ limit: expected });
      }
    }),
    search(60),
  );
});

test("deleting a value that was written over the file's brings the file's back", () => {
  const rig = new Rig(files(8));
  rig.update(1, 'INSERT DATA { dev:a tag:limit 15 }');
  rig.restart(2);
  rig.update(3, 'DELETE DATA { dev:a tag:limit 15 }');
  expect(values(rig)).toEqual(['8']);
});

test("a message's tag replaces an earlier message's, and never a value that lasts", () => {
  const rig = new Rig(files());
  rig.send(1, 'dev:a tag:limit 1, 2 .');
  expect(values(rig)).toHaveLength(1);
  rig.send(2, 'dev:a tag:limit 3 .');
  expect(values(rig)).toEqual(['3']);
  rig.reload(3, files(8));
  rig.send(4, 'dev:a tag:limit 4 .');
  rig.restart(5);
  expect(values(rig)).toEqual(['8']);
});

test('a tag that was stored with several values opens with one', () => {
  const rig = new Rig(files(8));
  rig.update(1, 'INSERT DATA { dev:a tag:other 15 }');
  rig.stop(2);
  for (const [id, row] of rig.rows)
    rig.rows.set(id, { ...row, value: row.value.replace('tag:other', 'tag:limit') });
  rig.start(3);
  expect(values(rig)).toEqual(['15']);
});
