import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { output, scratchFolder, VERSION } from './commands.js';

const project = scratchFolder();
const installed = (name) => join(project, 'node_modules', name);

/** Unpacks the tarball into a user's project. Its dependencies are this checkout's, which saves compiling SQLite. */
beforeAll(async () => {
  await output(['npm', 'pack', '--pack-destination', project]);
  mkdirSync(installed('retegate'), { recursive: true });
  await output([
    'tar',
    '-xzf',
    join(project, `retegate-${VERSION}.tgz`),
    '--strip-components=1',
    '-C',
    installed('retegate'),
  ]);
  const { dependencies } = JSON.parse(readFileSync(installed('retegate/package.json'), 'utf8'));
  // The examples use N3.js, whose types a user installs for themselves.
  for (const name of [...Object.keys(dependencies), '@types/n3']) {
    mkdirSync(dirname(installed(name)), { recursive: true });
    symlinkSync(resolve('node_modules', name), installed(name));
  }
  writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
});

const typeCheck = (file) =>
  output(
    [
      process.execPath,
      resolve('node_modules/typescript/bin/tsc'),
      '--strict',
      '--noEmit',
      '--module',
      'nodenext',
      file,
    ],
    { cwd: project },
  );

describe.each(['README.md', 'docs/guides/library.md'])('the example in %s', (page) => {
  const [, program, printed] = /^```js\n([^]*?)^```[^]*?^```text\n([^]*?)\n```/m.exec(
    readFileSync(page, 'utf8'),
  );

  test('prints what the page says', async () => {
    writeFileSync(join(project, 'example.js'), program);
    expect(await output([process.execPath, 'example.js'], { cwd: project })).toBe(printed);
  });

  test('is strict TypeScript', async () => {
    writeFileSync(join(project, 'example.ts'), program);
    expect(await typeCheck('example.ts')).toBe('');
  });
});

test('the package holds the changelog, to which its README links', () => {
  expect(readFileSync(installed('retegate/CHANGELOG.md'), 'utf8')).toBe(readFileSync('CHANGELOG.md', 'utf8'));
});

test('the declarations refuse a wrong use', async () => {
  writeFileSync(
    join(project, 'wrong.ts'),
    `import { createEngine, Problem, type RuleEngine } from 'retegate';
     const engine: RuleEngine = await createEngine({ rules: '' });
     engine.advance('noon');
     engine.on('result', ({ bindings }) => bindings.x.toFixed());
     new Problem('').at?.line.trim();`,
  );
  const errors = await typeCheck('wrong.ts').catch(({ message }) => message.match(/^\S+(?=,\d+\): error)/gm));
  expect(errors).toEqual(['wrong.ts(3', 'wrong.ts(4', 'wrong.ts(5']);
});
