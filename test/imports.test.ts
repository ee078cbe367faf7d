import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';

const SOURCE = join(import.meta.dirname, '../src');

test('no file of src/ imports itself through others, not even for a type', () => {
  const importsOf = (file) =>
    ts
      .preProcessFile(readFileSync(join(SOURCE, file), 'utf8'))
      .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
      .map(({ fileName }) => join(dirname(file), fileName.replace(/js$/, 'ts')));
  const [done, circles] = [new Set(), []];
  const visit = (file, path) => {
    if (path.includes(file)) return void circles.push([...path.slice(path.indexOf(file)), file].join(' → '));
    if (done.has(file)) return;
    done.add(file);
    for (const imported of importsOf(file)) visit(imported, [...path, file]);
  };
  for (const file of readdirSync(SOURCE, { recursive: true })) if (file.endsWith('.ts')) visit(file, []);
  expect(done).toContain('gateway/gateway.ts');
  expect(circles).toEqual([]);
});
