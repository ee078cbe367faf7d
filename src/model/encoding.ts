/**
 * Bytes as text, by the WHATWG Encoding Standard: a byte-order mark names the encoding, and is left out of the text.
 * The decoders are a library's because Node 20's own reads Windows-1252 as Latin-1, which has no € or “ ”.
 */
import { isUtf8 } from 'node:buffer';
import { getBOMEncoding, legacyHookDecode, TextDecoder } from '@exodus/bytes/encoding.js';

/** The encoding of bytes from a device or a spreadsheet, which may send either of these and does not say which. */
export const likelyEncoding = (bytes: Buffer) => (isUtf8(bytes) ? 'utf-8' : 'windows-1252');

/** `encoding` applies unless the bytes have a mark. What cannot be decoded becomes U+FFFD. */
export const decodeText = (bytes: Buffer, encoding = 'utf-8') => legacyHookDecode(bytes, encoding);

/** Does what `decodeText` does, for a file that is read in chunks. Throws if `encoding` is not known. */
export const chunkDecoder = (firstChunk: Buffer, encoding = 'utf-8', options?: { fatal: boolean }) =>
  new TextDecoder(getBOMEncoding(firstChunk) ?? encoding, options);
