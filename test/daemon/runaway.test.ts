import { expect, test } from 'vitest';
import { startDaemon } from '../support/daemon.js';

const GROWING = `# @name diary
  INSERT { ?d <urn:x:diary> ?longer }
  WHERE {
    ?o sosa:madeBySensor ?d ; sosa:observedProperty prop:note ; sosa:hasSimpleResult ?note
    OPTIONAL { ?d <urn:x:diary> ?text }
    BIND(CONCAT(COALESCE(?text, ""), ?note) AS ?longer) }`;

test('a rule that appends to a text for ever is stopped in a small heap, and its message raises the alert', async () => {
  const daemon = await startDaemon(
    { sources: { in: { http: true } }, rules: ['diary.ru'], alerts: { smoke: { when: 'smoke' } } },
    { files: { 'diary.ru': GROWING }, env: { NODE_OPTIONS: '--max-old-space-size=128' } },
  );
  expect((await daemon.post('in/kitchen', { smoke: true, note: 'ł'.repeat(100) })).status).toBe(200);
  await daemon.kill();
  await daemon.start();
  expect(daemon.events()).toMatchObject([
    { rule: 'diary', kind: 'fault', message: expect.stringContaining('limits.bytes') },
    { rule: 'smoke', kind: 'raised' },
  ]);
});
