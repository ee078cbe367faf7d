/** A place in a user's file. Lines and columns count from 1. */
export interface Position {
  readonly file: string;
  readonly line: number;
  readonly column: number;
}

/** `FILE:LINE:COLUMN: text`, the form that editors can jump to. */
export function located(text: string, at: Position | undefined): string {
  return at ? `${at.file}:${at.line}:${at.column}: ${text}` : text;
}

/** A fault in what the user wrote or asked for. Commands print its message alone and exit with status 2. */
export class Problem extends Error {
  override readonly name = 'Problem';

  constructor(
    readonly reason: string,
    readonly at?: Position,
  ) {
    super(located(reason, at));
  }
}
