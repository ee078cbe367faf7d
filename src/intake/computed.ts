/** Properties that `compute` gives. */
import { compileComputation, type Computation } from '../alerts/compute.js';
import type { EventReading, LatestReading } from '../engine/contract.js';
import type { PropertyOptions } from '../formats/options.js';
import { Problem } from '../model/problem.js';
import type { Value } from '../model/reading.js';

export interface ComputedProperty extends Computation {
  readonly property: string;
}

/** The error for properties that are computed from each other. */
export class ComputeCycle extends Problem {
  constructor(readonly properties: readonly string[]) {
    super(
      `property "${properties[0]}" is computed from itself (${[...properties, properties[0]].join(' from ')}); give the result a name of its own, or use \`scale\` and \`offset\``,
    );
  }
}

/** Compiles the computed properties, each after its inputs. Throws a `Problem` for a cycle. */
export function computedProperties(
  options: ReadonlyMap<string, PropertyOptions>,
  timezone: string,
): ComputedProperty[] {
  const ordered = new Map<string, ComputedProperty>();
  const visit = (property: string, path: readonly string[]) => {
    const text = options.get(property)?.compute;
    if (text === undefined || ordered.has(property)) return;
    if (path.includes(property)) throw new ComputeCycle(path.slice(path.indexOf(property)));
    const computed = { property, ...compileComputation(text, timezone) };
    for (const { owner, name } of computed.inputs) if (owner === undefined) visit(name, [...path, property]);
    ordered.set(property, computed);
  };
  for (const property of options.keys()) visit(property, []);
  return [...ordered.values()];
}

export interface KnownValues {
  latest(device: string, property: string): LatestReading | undefined;
  tag(device: string, name: string): Value | undefined;
}

/** One event's readings, as the inputs of computed properties. */
export class ComputeInputs {
  readonly #carried = new Map<string, Map<string, Value>>();
  readonly #known: KnownValues;

  constructor(readings: readonly EventReading[], known: KnownValues) {
    this.#known = known;
    for (const reading of readings) this.add(reading);
  }

  add({ device, property, value }: EventReading): void {
    this.#carried.set(device, (this.#carried.get(device) ?? new Map<string, Value>()).set(property, value));
  }

  devices(): string[] {
    return [...this.#carried.keys()];
  }

  /** `undefined` if the event has this property already or none of its inputs, or if an input is unknown. */
  compute(device: string, computed: ComputedProperty, now: number): Value | undefined {
    if (this.#carried.get(device)?.has(computed.property)) return undefined;
    let anyCarried = false;
    const values = computed.inputs.map(({ owner, name }) => {
      const holder = owner === undefined ? device : String(this.#known.tag(device, owner) ?? owner);
      const tag = this.#known.tag(holder, name);
      const carried = this.#carried.get(holder)?.get(name);
      if (tag !== undefined) return tag;
      anyCarried ||= carried !== undefined;
      const latest = carried === undefined ? this.#known.latest(holder, name) : undefined;
      return carried ?? (latest?.expired ? undefined : latest?.value);
    });
    return anyCarried ? computed.evaluate(values, now) : undefined;
  }
}
