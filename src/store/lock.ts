import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { codeOf } from './failure.js';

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
