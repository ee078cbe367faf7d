/** What a running gateway keeps out of its memory, and the process that reads its files for it. */
import { execFile } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { callDaemon } from '../../src/gateway/control/socket.js';
import { folderWith, PROGRAM, startDaemon, writeFiles } from '../support/daemon.js';

const sources = { post: { http: true } };
const hotAbove = (limit) => ({ sources, alerts: { hot: { when: `t > ${limit}` } } });
const kinds = (daemon) => daemon.events().map(({ kind }) => kind);

test('a daemon that has run, been asked and been reloaded has loaded no parser and no schema', async () => {
  const coverage = folderWith();
  const config = {
    ...hotAbove(8),
    sources: { ...sources, board: { serial: './absent' }, site: { mqtt: 'embedded', listen: 0 } },
    sinks: { out: { mqtt: 'embedded', rules: ['hot'] } },
    rules: 'a.rq',
    facts: 'a.ttl',
  };
  const files = { 'a.rq': 'SELECT ?s WHERE { ?s <urn:p> 2 }', 'a.ttl': '<urn:a> <urn:p> 1 .' };
  const daemon = await startDaemon(config, { files, env: { NODE_V8_COVERAGE: coverage } });
  await daemon.post('post', { t: 9 });
  writeFiles(daemon.folder, { 'a.rq': 'SELECT ?s WHERE { ?s <urn:p> 1 }' });
  expect((await daemon.run('reload')).status).toBe(0);
  expect((await daemon.run('status')).status).toBe(0);
  expect((await fetch(`${daemon.url}/sparql?query=ASK%7B%7D`)).status).toBe(200);
  expect(kinds(daemon)).toEqual(expect.arrayContaining(['raised', 'match']));
  await daemon.stop();

  // Node names each report after its process and, last, its thread.
  const report = readdirSync(coverage).find((name) => name.match(`-${daemon.child.pid}-\\d+-0\\.json`));
  const { result } = JSON.parse(readFileSync(join(coverage, report), 'utf8'));
  const libraries = new Set(result.map(({ url }) => /.*node_modules\/([^/]+)/.exec(url)?.[1]));
  expect(libraries).toContain('fastify');
  expect(['zod', 'yaml', '@traqula', 'n3'].filter((name) => libraries.has(name))).toEqual([]);
});

describe('the process that reads the files', () => {
  /** As it opens the configuration, it runs the code that is then in `mishap.js`. */
  function startWithMishap(config, mishap = '') {
    const preload = `
      const fs = require('node:fs');
      const { readFileSync } = fs;
      fs.readFileSync = (file, ...rest) => {
        if (process.send && file === 'retegate.yaml') eval(readFileSync('mishap.js', 'utf8'));
        return readFileSync(file, ...rest);
      };
      require('node:module').syncBuiltinESMExports();`;
    const files = { 'preload.cjs': preload, 'mishap.js': mishap };
    return startDaemon(config, { files, env: { NODE_OPTIONS: '--require ./preload.cjs' } });
  }

  test.each([
    ['is killed', `process.kill(process.pid, 'SIGKILL')`, 'ended with SIGKILL: memory may be short'],
    ['crashes', `fs.writeSync(2, 'at\\nTypeError: no\\n'); process.exit(7)`, 'with status 7: TypeError: no'],
  ])('fails a reload if it %s, and all runs as before', async (_, mishap, message) => {
    const daemon = await startWithMishap(hotAbove(8));
    daemon.configure(hotAbove(100));
    writeFiles(daemon.folder, { 'mishap.js': mishap });
    expect(await daemon.run('reload')).toMatchObject({ status: 1, stderr: expect.stringContaining(message) });
    await daemon.post('post', { t: 9 });
    expect(kinds(daemon)).toEqual(['raised']);

    writeFiles(daemon.folder, { 'mishap.js': '' });
    expect((await daemon.run('reload')).status).toBe(0);
    await expect.poll(() => kinds(daemon)).toContain('cleared');
  });

  test('fails a start if it is killed', async () => {
    const starting = startWithMishap({}, `process.kill(process.pid, 'SIGKILL')`);
    await expect(starting).rejects.toThrow(/exited with 1:\nthe process that reads retegate.yaml ended/);
  });

  test('leaves a signal to the whole service for the daemon to act on', async () => {
    const mishap = `for (const pid of [process.ppid, process.pid]) process.kill(pid)`;
    await expect(startWithMishap({}, mishap)).rejects.toThrow(/exited with 0:\n$/);
  });

  test('is started again after a hang-up that was meant for the daemon', async () => {
    const once = `fs.writeFileSync('mishap.js', ''); process.kill(process.pid, 'SIGHUP')`;
    expect((await startWithMishap({}, once)).log).toContain('is running');
  });

  /** It then waits for as long as the file `held` is there. */
  const HOLD = `fs.writeFileSync('held', String(process.pid));
    while (fs.existsSync('held')) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10)`;
  const heldChild = async ({ folder }) => {
    const pid = () => Number(readFileSync(join(folder, 'held'), 'utf8'));
    await expect.poll(pid).toBeGreaterThan(0);
    return pid();
  };

  test('is ended by a stop, which the command that asked for the reload is told of', async () => {
    const daemon = await startWithMishap({});
    writeFiles(daemon.folder, { 'mishap.js': HOLD });
    const reloading = daemon.run('reload');
    const pid = await heldChild(daemon);
    await daemon.stop();
    expect(await reloading).toMatchObject({ status: 1, stderr: 'the gateway is stopping\n' });
    expect(existsSync(`/proc/${pid}`)).toBe(false);
  });

  test('runs once more for all the reloads that are asked for while it reads', async () => {
    const daemon = await startWithMishap({});
    writeFiles(daemon.folder, { 'mishap.js': HOLD });
    daemon.child.kill('SIGHUP');
    await heldChild(daemon);
    writeFiles(daemon.folder, { 'mishap.js': '' });
    const asked = [1, 2, 3, 4].map(() => callDaemon(daemon.state, 'reload'));
    await callDaemon(daemon.state, 'status');
    rmSync(join(daemon.folder, 'held'));
    await Promise.all(asked);
    await daemon.stop();
    expect(daemon.log.match(/reloaded/g)).toHaveLength(2);
  });

  test.each([
    ['a descriptor', '<(echo "$2")'],
    ['standard input', 'stdin.yaml <<< "$2"'],
  ])('does not come between the daemon and a configuration on %s', async (_, file) => {
    const cwd = folderWith();
    symlinkSync('/dev/stdin', join(cwd, 'stdin.yaml'));
    const config = JSON.stringify({ gateway: 'piped', state: folderWith(), server: false });
    const command = ['-c', `exec "$0" "$1" run -c ${file}`, process.execPath, PROGRAM, config];
    const child = execFile('bash', command, { cwd });
    onTestFinished(() => void child.kill('SIGKILL'));
    let log = '';
    child.stderr.on('data', (text) => (log += text));
    await expect.poll(() => log).toMatch(/piped.* is running/);
  });
});
