import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { bashCompletion } from '../../packaging/completion.js';
import { buildProgram } from '../../src/cli/program.js';

const script = bashCompletion(await buildProgram(() => true));

/** What Tab offers at the end of `line`. `compopt` works only in a real completion, so here it says what it was asked. */
function offered(line) {
  const press = `compopt() { echo PATHS; }; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
    _retegate retegate "\${@: -1}" "\${@: -2:1}"; echo "\${COMPREPLY[@]}"`;
  const args = ['-c', script + press, 'bash', ...line.split(' ')];
  return execFileSync('bash', args, { encoding: 'utf8' }).trim();
}

test.each([
  ['retegate re', 'reload replay report resend'],
  ['retegate help fl', 'flash'],
  ['retegate tail --f', '--follow'],
  ['retegate tail --since ', ''],
  ['retegate flash --board n', 'nano nano-old'],
  ['retegate status -c ', 'PATHS'],
  ['retegate replay --json rec', 'PATHS'],
  ['retegate replay --js', '--json'],
  ['retegate nonsense ', ''],
])('bash completes "%s" with "%s"', (line, words) => expect(offered(line)).toBe(words));
