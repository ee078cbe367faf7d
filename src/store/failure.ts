/** Stored bytes that are not what was written. */
export class Corruption extends Error {
  override readonly name = 'Corruption';
}

export function codeOf(error: unknown): string {
  return error instanceof Error && 'code' in error ? String(error.code) : '';
}

/** The file is damaged, and trying again cannot help. */
export function isCorruption(error: unknown): error is Error {
  return error instanceof Corruption || /^SQLITE_(CORRUPT|NOTADB)/.test(codeOf(error));
}

/** The disk is full, read-only, failing or held by someone else, and may be well again later. */
export function isDiskFault(error: unknown): error is Error {
  return /^(SQLITE_(FULL|IOERR|READONLY|CANTOPEN|BUSY|PROTOCOL)|E(NOSPC|DQUOT|ROFS|IO|FBIG|MFILE|NFILE)$)/.test(
    codeOf(error),
  );
}
