import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, fstatSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { folderWith, PROGRAM, startDaemon } from '../support/daemon.js';

/** Runs the gateway with a file as its stderr, which it is told is the journal. Gives a reader of that file. */
function runInJournal(config) {
  const cwd = folderWith({ 'retegate.yaml': config });
  const journal = openSync(join(cwd, 'journal'), 'a');
  const { dev, ino } = fstatSync(journal, { bigint: true });
  const env = { ...process.env, JOURNAL_STREAM: `${dev}:${ino}` };
  const child = spawn(process.execPath, [PROGRAM, 'run'], { cwd, env, stdio: ['ignore', 'ignore', journal] });
  closeSync(journal);
  const ended = once(child, 'exit');
  onTestFinished(() => (child.kill('SIGKILL'), ended));
  return () => readFileSync(join(cwd, 'journal'), 'utf8');
}

test('the journal gets plain lines with a priority, and a name cannot start a line of its own', async () => {
  const journal = runInJournal({ server: false, sources: { board: { serial: 'absent\n<0>port' } } });
  await expect.poll(journal).toMatch(/^<6>gateway "local" is running \(state=.*, pid=\d+\)$/m);
  await expect.poll(journal).toMatch(/^<[34]>.*absent.*port is not there/m);
  expect(journal()).not.toMatch(/^<0>/m);
});

test('the cause of a failed start is an error in the journal', async () => {
  await expect.poll(runInJournal({ sauces: {} })).toMatch(/^<3>retegate.yaml:1:1: unknown key/);
});

test("a gateway that only inherits a service's variable logs JSON", async () => {
  const daemon = await startDaemon({ server: false }, { env: { JOURNAL_STREAM: '8:1' } });
  expect(JSON.parse(daemon.log.split('\n')[0])).toHaveProperty('level');
});
