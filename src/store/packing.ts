import { crc32, deflateSync, inflateSync } from 'node:zlib';
import { Corruption } from './failure.js';

/** Byte offsets in the plain form: a zero byte, which begins no zlib stream, the length, the checksum and the text. */
const PLAIN = { mark: 0, length: 1, sum: 5, text: 9 };

/**
 * Writes `value` as deflated JSON with a checksum, since SQLite does not notice damage inside a row. JSON that fits in
 * `room` stays plain, since setting zlib up is a tenth of a small commit's work. Zeros may follow either form.
 */
export function pack(value: unknown, effort: 'quick' | 'tight', room = 0): Buffer {
  const json = JSON.stringify(value);
  const length = Buffer.byteLength(json);
  if (PLAIN.text + length > room) return deflateSync(json, { level: effort === 'quick' ? 1 : 6 });
  const bytes = Buffer.allocUnsafe(PLAIN.text + length);
  bytes[0] = PLAIN.mark;
  bytes.writeUInt32BE(length, PLAIN.length);
  bytes.write(json, PLAIN.text);
  bytes.writeUInt32BE(crc32(bytes.subarray(PLAIN.text)), PLAIN.sum);
  return bytes;
}

function textOf(bytes: Buffer): Buffer {
  if (bytes[0] !== PLAIN.mark) return inflateSync(bytes);
  const text = bytes.subarray(PLAIN.text, PLAIN.text + bytes.readUInt32BE(PLAIN.length));
  if (crc32(text) !== bytes.readUInt32BE(PLAIN.sum)) throw new Error('wrong checksum');
  return text;
}

export function unpack<Packed>(bytes: Buffer): Packed {
  try {
    return JSON.parse(textOf(bytes).toString()) as Packed;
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
