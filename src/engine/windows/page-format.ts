/**
 * A page as text: one flat JSON array, which is quicker to write as nested ones. Each element is its serial and
 * time, as steps from the element before; its session or 0; and its event. An event is a graph, or the number of its
 * readings and then for each: observation, device, property, unit, value, and its age at the element's time. A
 * property or unit is 0 where it repeats the last one.
 */
import type { Value } from '../../model/reading.js';
import { quadFromParts, quadParts, type QuadParts } from '../../rdf/codec.js';
import { observe } from '../../rdf/observation.js';
import { deviceIri, propertyIri } from '../../rdf/vocabulary.js';
import { observationName, observationNamed } from '../state/fresh-names.js';
import type { GraphEvent, Observed } from './stream-event.js';
import type { Element } from './window.js';

type Content = Pick<Element, 'serial' | 'time' | 'session' | 'event'>;

interface StoredGraph {
  readonly quads: QuadParts[];
  readonly interval?: GraphEvent['interval'];
}

export function encodePage(elements: readonly Element[]): string {
  const cells: unknown[] = [];
  const last = { serial: 0, time: 0, property: '', unit: undefined as string | undefined };
  for (const { live, serial, time, session, event } of elements) {
    if (!live) continue;
    cells.push(serial - last.serial, time - last.time, session ?? 0);
    last.serial = serial;
    last.time = time;
    if (!Array.isArray(event)) {
      cells.push({ quads: event.quads.map(quadParts), interval: event.interval } satisfies StoredGraph);
      continue;
    }
    cells.push(event.length);
    for (const { observation, reading } of event) {
      const { device, property, unit, value } = reading;
      cells.push(observationName(observation[0]), device, property === last.property ? 0 : property);
      cells.push(unit === last.unit ? 0 : unit, value, time - reading.time);
      last.property = property;
      last.unit = unit;
    }
  }
  return JSON.stringify(cells);
}

export function* decodePage(text: string, gateway: string): Iterable<Content> {
  const cells = JSON.parse(text) as unknown[];
  let index = 0;
  const take = <Cells extends unknown[]>(count: Cells['length']) =>
    cells.slice(index, (index += count)) as Cells;
  let [serial, time, property] = [0, 0, ''];
  let unit: string | undefined;

  const takeReading = (): Observed => {
    const [name, device, newProperty, newUnit, value, age] =
      take<[string, string, string | 0, string | null | 0, Value, number]>(6);
    if (newProperty !== 0) property = newProperty;
    if (newUnit !== 0) unit = newUnit ?? undefined;
    const reading = { device, property, value, time: time - age, unit };
    return {
      reading,
      observation: observe(
        observationNamed(name),
        deviceIri(gateway, device),
        propertyIri(property),
        reading,
      ),
    };
  };

  while (index < cells.length) {
    const [serialStep, timeStep, session, stored] =
      take<[number, number, string | 0, number | StoredGraph]>(4);
    serial += serialStep;
    time += timeStep;
    const event =
      typeof stored === 'number'
        ? Array.from({ length: stored }, takeReading)
        : { quads: stored.quads.map(quadFromParts), interval: stored.interval };
    yield { serial, time, session: session === 0 ? undefined : session, event };
  }
}
