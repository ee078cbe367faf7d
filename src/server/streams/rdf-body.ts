import { Rejection } from '../../formats/format.js';
import type { FormatLimits } from '../../formats/limits.js';
import { format as trig } from '../../formats/trig.js';
import type { Quad } from '../../rdf/term.js';
import { bareType, type ZtreamyEvent } from '../../ztreamy/event.js';

/** The triples of an event whose syntax is RDF, or why it has none. */
export function parseRdfBody(
  { body, syntax }: ZtreamyEvent,
  limits: FormatLimits,
): readonly Quad[] | Rejection {
  try {
    const context = { arrival: 0, mediaType: bareType(syntax), limits, memory: {} };
    const decoded = trig.decode(body.toString().trim(), context);
    return 'quads' in decoded ? decoded.quads : [];
  } catch (error) {
    if (error instanceof Rejection) return error;
    throw error;
  }
}
