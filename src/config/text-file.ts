import { readFileSync } from 'node:fs';
import { Problem, type Position } from '../model/problem.js';

const CAUSES: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file',
  ENOTDIR: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'this user has no permission',
};

/** `namedAt` is where the configuration names the file, if it does. */
export function unreadable(file: string, error: unknown, namedAt?: Position): Problem {
  const { code = '', message } = error as NodeJS.ErrnoException;
  return new Problem(`cannot read ${file}: ${CAUSES[code] ?? message}`, namedAt);
}

/** UTF-8, unless a byte-order mark says UTF-16, as PowerShell writes. */
export function decoderFor(beginning: Buffer) {
  return new TextDecoder({ fffe: 'utf-16le', feff: 'utf-16be' }[beginning.toString('hex', 0, 2)] ?? 'utf-8');
}

/** A user's file as text, without its byte-order mark, and with LF alone ending its lines. */
export function readText(file: string, namedAt?: Position): string {
  let bytes: Buffer;
  try {
    bytes = readFileSync(file);
  } catch (error) {
    throw unreadable(file, error, namedAt);
  }
  const text = decoderFor(bytes).decode(bytes).replace(/\r\n?/g, '\n');
  const garbled = bytes.includes('\uFFFD') ? -1 : text.search(/[\uFFFD\0]/);
  if (garbled < 0) return text;
  const lines = text.slice(0, garbled).split('\n');
  const at = { file, line: lines.length, column: lines.at(-1)!.length + 1 };
  throw new Problem('this character is not UTF-8; save the file as UTF-8', at);
}
