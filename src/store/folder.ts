import { accessSync, constants, existsSync, mkdirSync, statfsSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { databasePath } from './database.js';
import { codeOf } from './failure.js';

/** Makes the folder. Throws if this user may not write to it, but not if the whole disk has turned read-only. */
export function prepareFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o750 });
    for (const path of [folder, databasePath(folder)])
      if (existsSync(path)) accessSync(path, constants.R_OK | constants.W_OK);
  } catch (cause) {
    if (codeOf(cause) === 'EROFS' && existsSync(folder)) return;
    throw new Error(
      `cannot use the state folder ${folder} (${(cause as Error).message}). ` +
        'Let this user write to it, or name another with `state:`',
      { cause },
    );
  }
}

/** The disk's space in bytes. It is `Infinity` if the disk does not report it. */
export function diskSpace(folder: string): { free: number; total: number } {
  try {
    const { bavail, bfree, blocks, bsize } = statfsSync(folder);
    if (blocks > 0)
      return { free: (process.getuid?.() === 0 ? bfree : bavail) * bsize, total: blocks * bsize };
  } catch {
    // The write that follows will meet the fault, and report it.
  }
  return { free: Infinity, total: Infinity };
}

/**
 * Holds a state folder until the returned function is called. The lock is an open transaction on an empty
 * database: the kernel ends it with the process, so that none is ever stale, and it needs no room on the disk.
 */
export function lockFolder(folder: string): () => void {
  const lock = new Sqlite(join(folder, 'lock'), { timeout: 500 });
  try {
    lock.pragma('journal_mode = MEMORY');
    lock.exec('BEGIN EXCLUSIVE');
    // On a read-only disk SQLite opens the file all the same, and takes no lock until it is asked to write.
    lock.pragma('user_version = 1');
    return () => lock.close();
  } catch (cause) {
    lock.close();
    if (codeOf(cause) !== 'SQLITE_BUSY') throw cause;
    throw new FolderInUse(
      `the state folder ${folder} is locked: another retegate is already running on it. ` +
        'Stop that one first, or give this one a folder of its own with `state:`',
    );
  }
}

export class FolderInUse extends Error {
  override readonly name = 'FolderInUse';
}
