/** Stored bytes that are not what was written. */
export class Corruption extends Error {
  override readonly name = 'Corruption';
}

export function codeOf(error: unknown): string {
  return error instanceof Error && 'code' in error ? String(error.code) : '';
}

/** Whether the error means that the file is damaged, so that trying again cannot help. */
export function isCorruption(error: unknown): error is Error {
  return error instanceof Corruption || /^SQLITE_(CORRUPT|NOTADB)/.test(codeOf(error));
}

/** Whether the error means that the disk is full, read-only, failing or locked, and may work again later. */
export function isDiskFault(error: unknown): error is Error {
  return /^(SQLITE_(FULL|IOERR|READONLY|CANTOPEN|BUSY|PROTOCOL)|E(NOSPC|DQUOT|ROFS|IO|FBIG|MFILE|NFILE)$)/.test(
    codeOf(error),
  );
}
