/** Turtle, and so N-Triples. */
import type { Format } from '../format.js';
import { decodeN3 } from './n3-quads.js';

export const format: Format = { decode: (text, context) => decodeN3(text, context, 'text/turtle') };
