import { expect, test } from 'vitest';
import { manualPage } from '../../packaging/manual.js';
import { buildProgram } from '../../src/cli/program.js';

test('the man page has each flag under its command, and no description is taken for markup', async () => {
  const program = await buildProgram(() => true);
  program.command('odd').description('.so x').option('--a-b', "'a\\fB $& `c`");
  const page = manualPage(program);
  for (const command of program.commands) {
    const section = page.split('\n.SS "retegate ').find((text) => text.startsWith(`${command.name()} `));
    for (const { long } of command.options) expect(section).toContain(long.replaceAll('-', '\\-'));
  }
  expect(page).toContain("\n\\&.so x.\n.TP\n\\fB\\-\\-a\\-b\\fR\n\\&'a\\efB $& \\fBc\\fR\n");
});
