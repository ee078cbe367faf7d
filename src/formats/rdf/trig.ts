/** TriG and N-Quads. */
import type { Format } from '../format.js';
import { decodeN3 } from './n3-quads.js';

export const format: Format = { decode: (text, context) => decodeN3(text, context) };
