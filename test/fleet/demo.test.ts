import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { hasProgram } from '../support/programs.js';

const DEMO = fileURLToPath(new URL('../../scripts/demo-fleet.js', import.meta.url));

test.skipIf(!hasProgram('nats-server'))(
  'the demo outlives a worker, and ends by itself',
  { timeout: 300_000 },
  async () => {
    const { stdout } = await promisify(execFile)(process.execPath, [DEMO]);
    expect(stdout.match(/site-07 +fridge-warm +raised/g)).toHaveLength(1);
    expect(stdout).toMatch(
      /worker-1 is killed[^]*collector +heat-wave +match +\{"warm_fridges":3\}[^]*site-13 +gone-quiet +cleared/,
    );
  },
);
