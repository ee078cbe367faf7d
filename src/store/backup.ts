import { closeSync, existsSync, openSync, realpathSync, renameSync, rmSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { Problem } from '../model/problem.js';
import { databasePath, openReadOnly, syncPath } from './database.js';
import { StoreReader } from './reader.js';

/**
 * Copies one commit's whole state to `file`, while a daemon runs or not, and returns its size. The file appears
 * whole or not at all, and replaces nothing but an earlier backup.
 */
export function backUp(folder: string, file: string): number {
  const target = resolve(file);
  checkTarget(folder, target);
  const reader = StoreReader.open(folder);
  if (!reader)
    throw new Error(`there is nothing to back up: no gateway has run on the state folder ${folder}`);
  const draft = `${target}.${process.pid}.part`;
  try {
    // Readings can show when a house is empty, so only the owner may read the copy.
    closeSync(openSync(draft, 'wx', 0o600));
    reader.copyTo(draft);
    syncPath(draft);
    renameSync(draft, target);
    syncPath(dirname(target));
    return statSync(target).size;
  } catch (cause) {
    rmSync(draft, { force: true });
    throw new Error(`the backup to ${target} failed: ${(cause as Error).message}`, { cause });
  } finally {
    reader.close();
  }
}

function checkTarget(folder: string, target: string): void {
  if (!existsSync(dirname(target))) throw new Problem(`the folder ${dirname(target)} does not exist`);
  if (!existsSync(target)) return;
  if (statSync(target).isDirectory()) throw new Problem(`${target} is a folder; name the file to write`);
  const live = databasePath(folder);
  if (existsSync(`${target}-wal`) || (existsSync(live) && realpathSync(live) === realpathSync(target)))
    throw new Problem(`${target} is a gateway's own database; name another file`);
  // An empty file is what `mktemp` leaves.
  if (statSync(target).isFile() && statSync(target).size === 0) return;
  try {
    openReadOnly(target).close();
  } catch {
    throw new Problem(`${target} exists and is no earlier backup; remove it, or name another file`);
  }
}
