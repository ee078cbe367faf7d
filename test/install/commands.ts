import { execFile } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterAll } from 'vitest';

export const { version: VERSION } = JSON.parse(readFileSync('package.json', 'utf8'));

/** As `npm run package` leaves it. */
export const debianPackage = (architecture) =>
  resolve(`build/retegate_${VERSION.replace('-', '~')}_${architecture}.deb`);

/** A folder for all the tests of a file. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'retegate-install-'));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Gives stdout. If the program fails, the error's message holds all that it printed. */
export function output([command, ...args], options = {}) {
  return new Promise((resolve, reject) => {
    const child = execFile(command, args, { maxBuffer: 2 ** 28, ...options }, (error, stdout, stderr) =>
      error
        ? reject(new Error(`${stdout}${stderr}exit status ${error.code ?? error.signal}`))
        : resolve(stdout.trim()),
    );
    child.stdin.end(options.input);
  });
}
