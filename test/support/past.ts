import { observer } from '../../src/query/history.js';
import { encodeTerm } from '../../src/rdf/codec.js';
import { deviceIri, propertyIri, streamIri } from '../../src/rdf/vocabulary.js';
import { parseQuery } from '../../src/sparql/syntax/parse.js';
import { prefixes } from './engine.js';

export const queryOf = (text) => parseQuery(text, { file: 'query', prefixes, windows: true });
export const ALWAYS = { since: -Infinity, until: Infinity };
const STREAMS = [streamIri('board').value];

/** Readings as the series that a query reads. `onRead` is told of each reading that is taken. */
export function seriesOf(readings, onRead?) {
  const keyOf = ({ device, property, unit }) => `${device} ${property} ${unit}`;
  return [...new Set(readings.map(keyOf))].sort().map((key) => {
    const own = readings.filter((each) => keyOf(each) === key).sort((a, b) => a.time - b.time);
    const observe = observer('local', own[0]);
    return {
      sensor: deviceIri('local', own[0].device),
      property: propertyIri(own[0].property),
      *read({ since, until }) {
        for (const [index, reading] of own.entries()) {
          if (reading.time < since || reading.time >= until) continue;
          onRead?.(reading);
          yield { time: reading.time, streams: STREAMS, observation: observe(reading, index) };
        }
      },
    };
  });
}

/** A result as text, in which equal terms are equal. */
export function shown(result) {
  const line = (row) => row.map((term) => (term ? encodeTerm(term) : '-')).join(' ');
  if (result.kind === 'boolean') return result.value;
  return result.kind === 'graph' ? result.quads.map(line).sort() : result.rows.map(line);
}
