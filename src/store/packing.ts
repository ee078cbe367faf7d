import { deflateSync, inflateSync } from 'node:zlib';
import { Corruption } from './failure.js';

/** Deflated JSON. zlib's checksum finds the damage inside a row that SQLite does not look for. */
export function pack(value: unknown, effort: 'quick' | 'tight'): Buffer {
  return deflateSync(JSON.stringify(value), { level: effort === 'quick' ? 1 : 6 });
}

export function unpack<Packed>(bytes: Buffer): Packed {
  try {
    return JSON.parse(inflateSync(bytes).toString()) as Packed;
  } catch (cause) {
    throw new Corruption('a row fails its checksum', { cause });
  }
}

export function parseStored<Parsed>(json: string): Parsed {
  try {
    return JSON.parse(json) as Parsed;
  } catch (cause) {
    throw new Corruption('a row is not JSON', { cause });
  }
}
