/**
 * How a page is stored: as one flat JSON array, which is quicker to write than nested ones. Each element gives its
 * serial and time as differences from the element before, then its session or 0, then its event. An event is a graph,
 * or else a count of readings and six cells for each: observation, device, property, unit, value, and age at the
 * element's time. The first three are IRIs without their namespace. A property or unit is 0 if it repeats the last.
 */
import type { Value } from '../../model/reading.js';
import { quadFromParts, quadParts, type QuadParts } from '../../rdf/codec.js';
import { PROPERTY } from '../../rdf/namespaces.js';
import { observe, type Observation } from '../../rdf/observation.js';
import { sameTerm, sharedIri, type Term } from '../../rdf/term.js';
import { instantOf, jsonValue } from '../../rdf/xsd/literals.js';
import { observationName, observationNamed } from '../state/fresh-names.js';
import { isGraph, isObservation, type Element, type GraphEvent } from './window-event.js';

type Content = Pick<Element, 'serial' | 'time' | 'session' | 'event'>;

interface StoredGraph {
  readonly quads: QuadParts[];
  readonly interval?: GraphEvent['interval'];
}

/** `devices` is the namespace of the gateway's devices. */
export function encodePage(elements: readonly Element[], devices: string): string {
  const cells: unknown[] = [];
  let [lastSerial, lastTime] = [0, 0];
  let lastProperty: Term | undefined;
  let lastUnit: Term | undefined;

  const putReading = (observation: Observation, time: number) => {
    const { 0: subject, 2: device, 3: property, 4: result, 5: instant, 6: unit } = observation;
    cells.push(
      observationName(subject),
      device.value.slice(devices.length),
      sameTerm(property, lastProperty) ? 0 : property.value.slice(PROPERTY.length),
      sameTerm(unit, lastUnit) ? 0 : unit?.value,
      result.unspelt ?? jsonValue(result),
      time - (instant.unspelt ?? instantOf(instant)!),
    );
    lastProperty = property;
    lastUnit = unit;
  };

  for (const { serial, time, session, event } of elements) {
    cells.push(serial - lastSerial, time - lastTime, session ?? 0);
    lastSerial = serial;
    lastTime = time;
    if (isGraph(event)) {
      cells.push({ quads: event.quads.map(quadParts), interval: event.interval } satisfies StoredGraph);
    } else if (isObservation(event)) {
      cells.push(1);
      putReading(event, time);
    } else {
      cells.push(event.length);
      for (const observation of event) putReading(observation, time);
    }
  }
  return JSON.stringify(cells);
}

export function* decodePage(text: string, devices: string): Iterable<Content> {
  const cells = JSON.parse(text) as unknown[];
  let index = 0;
  const take = <Cells extends unknown[]>(count: Cells['length']) =>
    cells.slice(index, (index += count)) as Cells;
  let [serial, time, property] = [0, 0, ''];
  let unit: string | undefined;

  const takeReading = (): Observation => {
    const [name, device, newProperty, newUnit, value, age] =
      take<[string, string, string | 0, string | null | 0, Value, number]>(6);
    if (newProperty !== 0) property = newProperty;
    if (newUnit !== 0) unit = newUnit ?? undefined;
    const reading = { value, time: time - age, unit };
    return observe(
      observationNamed(name),
      sharedIri(devices + device),
      sharedIri(PROPERTY + property),
      reading,
    );
  };

  while (index < cells.length) {
    const [serialStep, timeStep, session, stored] =
      take<[number, number, string | 0, number | StoredGraph]>(4);
    serial += serialStep;
    time += timeStep;
    const event =
      typeof stored !== 'number'
        ? { quads: stored.quads.map(quadFromParts), interval: stored.interval }
        : stored === 1
          ? takeReading()
          : Array.from({ length: stored }, takeReading);
    yield { serial, time, session: session === 0 ? undefined : session, event };
  }
}
