import { readFileSync } from 'node:fs';
import { decodeText } from '../model/encoding.js';
import { Problem, type Position } from '../model/problem.js';

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file',
  ENOTDIR: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'this user has no permission',
};

/** The `Problem` for a file that cannot be read. `namedAt` is where the configuration names the file, if it does. */
export function unreadable(file: string, error: unknown, namedAt?: Position): Problem {
  const { code = '', message } = error as NodeJS.ErrnoException;
  return new Problem(`cannot read ${file}: ${CAUSES[code] ?? message}`, namedAt);
}

/**
 * A user's file as text, with LF alone ending its lines. It is UTF-8, unless a byte-order mark or `declaredEncoding`
 * says otherwise.
 */
export function readText(
  file: string,
  namedAt?: Position,
  declaredEncoding?: (bytes: Buffer) => string,
): string {
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    throw unreadable(file, error, namedAt);
  }
  const text = decodeText(bytes, declaredEncoding?.(bytes)).replace(/\r\n?/g, '\n');
  // U+FFFD marks what could not be decoded, unless the file itself holds that character.
  const garbled = bytes.includes('\uFFFD') ? -1 : text.search(/[\uFFFD\0]/);
  if (garbled < 0) return text;
  throw new Problem(
    'this character is not UTF-8; save the file as UTF-8',
    positionAt({ file, text }, garbled),
  );
}

export function positionAt({ file, text }: { file: string; text: string }, offset: number): Position {
  const lines = text.slice(0, offset).split('\n');
  return { file, line: lines.length, column: lines.at(-1)!.length + 1 };
}
