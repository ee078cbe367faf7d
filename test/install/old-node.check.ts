// Debian 11 and Ubuntu 22.04 have Node 12, which cannot parse the program. Debian 12 has Node 18.
import { describe, expect, test } from 'vitest';
import { otherNode } from '../../scripts/other-node.js';
import { PROGRAM } from '../support/daemon.js';
import { output, userEnvironment } from './commands.js';

describe.each(['12', '18'])('on Node %s', (major) => {
  test.each([
    ['the command', [PROGRAM, 'run']],
    ['`npm start`', ['npm', '--silent', 'start']],
    ['`npm test`', ['npm', '--silent', 'test']],
  ])('%s says which Node it needs, and nothing else', async (_, command) => {
    const said = `^retegate needs Node 20 from 20\\.19, .+, but .+ is v${major}\\.[\\d.]+\\nexit status 1$`;
    await expect(output(command, { env: userEnvironment(otherNode(major)) })).rejects.toThrow(
      new RegExp(said),
    );
  });
});
