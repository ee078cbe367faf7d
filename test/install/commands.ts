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

/**
 * `npm run` describes this checkout in the environment and puts its tools on the PATH. A user's shell has neither.
 * `node` is the folder of a Node to put first on the PATH, and to compile addons for.
 */
export function userEnvironment(node?) {
  const variables = Object.entries(process.env).filter(
    ([name]) => !/^npm_(?!config_(registry|nodedir|cache)$)/.test(name),
  );
  const PATH = process.env.PATH.split(':')
    .filter((folder) => !folder.includes('node_modules'))
    .join(':');
  const env = { ...Object.fromEntries(variables), PATH };
  return node ? { ...env, PATH: `${node}/bin:${PATH}`, npm_config_nodedir: node } : env;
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
