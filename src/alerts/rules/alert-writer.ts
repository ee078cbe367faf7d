import { normaliseName } from '../../model/reading.js';
import { MANY_GATEWAYS, standardPrefixes } from '../../rdf/namespaces.js';
import { deviceIri, propertyIri, tagIri } from '../../rdf/vocabulary.js';
import type { Expression } from '../../sparql/algebra.js';
import { MATH } from '../../sparql/expression/number-functions.js';
import type { Definition } from '../definition.js';
import type { Name } from '../formula/formula.js';
import { linkPart, namespaceOf } from '../vocabulary.js';
import { RuleFileWriter } from './rule-file.js';
import { expressionText, inFired, inState, inTimers, iriText, type Prefixes } from './sparql-text.js';

/** The patterns about a timer of `?device`. They use `?timer`, and `?name` to make it. */
export interface TimerText {
  /** For a WHERE: binds `?timer`. */
  readonly named: string;
  /** For an INSERT. */
  set(how: 'after' | 'every', duration: string): string;
  /** For a WHERE. It stays as it is when the timer is put off. */
  readonly present: string;
  /** For a WHERE; these two bind `?due`. */
  readonly running: string;
  readonly fired: string;
  /** For a DELETE, after `running`. */
  readonly cancel: string;
}

/** One alert on its way to rules: the text so far, and the parts that it has used. */
export class AlertWriter {
  readonly alert: Definition;
  readonly file: RuleFileWriter;
  readonly #gateway: string;
  readonly #prefixes: Prefixes;
  readonly #parts = new Set<string>();

  constructor(alert: Definition, gateway: string) {
    this.alert = alert;
    this.file = new RuleFileWriter(alert.name, alert.name);
    this.#gateway = gateway;
    this.#prefixes = { ...standardPrefixes(gateway), math: MATH };
  }

  /** On a fleet's worker `?name` is GATEWAY/DEVICE, and another device is looked for at the same gateway. */
  get manyGateways(): boolean {
    return this.#gateway === MANY_GATEWAYS;
  }

  /** In full. */
  get parts(): string[] {
    return Array.from(this.#parts, (part) => namespaceOf(this.alert.name) + part);
  }

  /** Binds `?device` and `?name`. Nearly every rule starts here, so only two know which devices are meant. */
  get watched(): string {
    return this.fact('watched', '?name');
  }

  part(name: string): string {
    this.#parts.add(name);
    return `this:${name}`;
  }

  /** A fact of `?device`'s state. */
  fact(part: string, value: string): string {
    return inState(`?device ${this.part(part)} ${value}`);
  }

  timer(name: string): TimerText {
    const marks = `rg:part ${this.part(name)} ; rg:about ?device`;
    return {
      named: `BIND(IRI(CONCAT(STR(this:${name}), "/", ENCODE_FOR_URI(?name))) AS ?timer)`,
      set: (how, duration) => inTimers(`?timer rg:${how} ${duration} ; ${marks}`),
      present: inTimers(`?running ${marks}`),
      running: inTimers(`?running ${marks} ; rg:due ?due`),
      fired: inFired(`?fired ${marks} ; rg:due ?due`),
      cancel: inTimers('?running rg:due ?due'),
    };
  }

  /** The part that links a device to the one that its tag names, if `owner` is a tag. */
  link(owner: string | undefined): string | undefined {
    if (owner === undefined) return undefined;
    return this.manyGateways || this.alert.tags.has(normaliseName(owner)) ? linkPart(owner) : undefined;
  }

  /** Whose value a name means. `variable` is used, and bound by `pattern`, if a tag decides. */
  subjectOf({ owner }: Name, variable: string): { subject: string; pattern?: string } {
    if (owner === undefined) return { subject: '?device' };
    const link = this.link(owner);
    if (link) return { subject: variable, pattern: this.fact(link, variable) };
    return { subject: iriText(deviceIri(this.#gateway, owner).value, this.#prefixes) };
  }

  tag(name: string): string {
    return iriText(tagIri(normaliseName(name)).value, this.#prefixes);
  }

  property(name: string): string {
    return iriText(propertyIri(name).value, this.#prefixes);
  }

  expression(expression: Expression): string {
    return expressionText(expression, this.#prefixes);
  }
}
