import { Problem } from '../../model/problem.js';
import { decodeTerm, encodeTerm } from '../../rdf/codec.js';
import { standardPrefixes } from '../../rdf/namespaces.js';
import type { Rule } from '../../sparql/algebra.js';
import { fingerprint } from '../../sparql/syntax/fingerprint.js';
import { parseRules } from '../../sparql/syntax/parse.js';
import type { ProgramChange } from '../contract.js';
import type { EngineState } from '../state/engine-state.js';
import type { Section } from '../state/stored-sections.js';
import { RuleBookEntry, RuleRecord, STRIKES } from './rule-book-entry.js';

export type RuleChange = Pick<ProgramChange, 'added' | 'changed' | 'removed'>;

type Stored = [
  name: string,
  named: boolean,
  text: string,
  strikes: number,
  unreported: [reported: number, bindings: [string, string][]][],
  waiting?: boolean,
];

/** The rules in force, and how they are recognised across a reload or a restart. */
export class RuleBook {
  entries: readonly RuleBookEntry[] = [];
  #records: readonly RuleRecord[];
  readonly #gateway: string;
  readonly #state: EngineState;
  readonly #section: Section<RuleRecord>;

  constructor(gateway: string, state: EngineState) {
    this.#gateway = gateway;
    this.#state = state;
    this.#section = state.sections.section({
      name: 'engine.rule',
      key: (record) => record.id,
      exists: (record) => record.live,
      value: (record) => JSON.stringify(encode(record)),
      all: () => this.#records,
    });
    this.#records = Array.from(this.#section.stored(), ({ key, value }) =>
      decode(key, JSON.parse(value) as Stored),
    );
  }

  /** Puts rules in force. A reload `pardons` suspended rules. A restart does not, as it must change no result. */
  adopt(rules: readonly Rule[], pardons: boolean): RuleChange {
    const left = new Set(this.#records);
    const byName = new Map(this.#records.map((record) => [record.written.name, record]));
    const meanings = new Map<RuleRecord, string | undefined>();
    const isSame = (record: RuleRecord, rule: Rule, meaning: () => string) => {
      if (!left.has(record)) return false;
      if (record.written.text === rule.text) return true;
      if (!meanings.has(record)) meanings.set(record, this.#meaningOf(record));
      return meanings.get(record) === meaning();
    };

    const unknown: string[] = [];
    const entries = rules.map((rule) => {
      let meaning: string | undefined;
      const same = (record: RuleRecord) => isSame(record, rule, () => (meaning ??= fingerprint(rule)));
      const namesake = byName.get(rule.name);
      const known =
        namesake && same(namesake)
          ? namesake
          : rule.named
            ? undefined
            : [...left].find((record) => !record.written.named && same(record));
      if (known instanceof RuleBookEntry && known.runsAs(rule)) {
        left.delete(known);
        return this.#renew(known, rule, pardons);
      }
      const entry = new RuleBookEntry(known?.id ?? this.#state.names.next(), rule);
      entry.revived = entry.ofAlert && known !== undefined && known.strikes >= STRIKES;
      entry.fresh = !known || entry.revived;
      if (!known) unknown.push(rule.name);
      if (known) {
        left.delete(known);
        entry.strikes = pardons || entry.ofAlert ? 0 : known.strikes;
        entry.waiting = !entry.ofAlert && (known.waiting || known.strikes >= STRIKES);
        entry.unreported = known.unreported;
        if (known instanceof RuleBookEntry) entry.firings = known.firings;
      }
      return entry;
    });
    this.#replace(entries, entries);

    const gone = new Set([...left].map((record) => record.written.name));
    return {
      added: unknown.filter((name) => !gone.has(name)),
      changed: unknown.filter((name) => gone.has(name)),
      removed: [...gone].filter((name) => !unknown.includes(name)),
    };
  }

  /** Marks an entry for the next commit, after something that is stored of it has changed. */
  touch(entry: RuleBookEntry): void {
    this.#section.touch(entry);
  }

  #renew(entry: RuleBookEntry, rule: Rule, pardons: boolean): RuleBookEntry {
    const before = { rule: entry.rule, strikes: entry.strikes };
    this.#state.undoLog.record(() => Object.assign(entry, before));
    return Object.assign(entry, { rule, strikes: pardons ? 0 : entry.strikes });
  }

  #replace(entries: readonly RuleBookEntry[], records: readonly RuleRecord[]): void {
    const before = [this.entries, this.#records] as const;
    for (const record of this.#records) record.live = false;
    for (const record of records) record.live = true;
    for (const record of [...this.#records, ...records]) this.#section.touch(record);
    this.entries = entries;
    this.#records = records;
    this.#state.undoLog.record(() => this.#replace(...before));
  }

  /** Parses the stored text again, so that a change to the parser does not make an old rule look new. */
  #meaningOf(record: RuleRecord): string | undefined {
    if (record instanceof RuleBookEntry) return fingerprint(record.rule);
    try {
      const [rule] = parseRules(record.written.text, {
        file: record.written.name,
        prefixes: standardPrefixes(this.#gateway),
      });
      return rule && fingerprint(rule);
    } catch (error) {
      if (error instanceof Problem) return undefined;
      throw error;
    }
  }
}

function encode({ written, strikes, unreported, waiting }: RuleRecord): Stored {
  const matches = unreported.map(({ reported, bindings }): Stored[4][number] => [
    reported,
    Array.from(bindings, ([name, term]) => [name, encodeTerm(term)]),
  ]);
  return [written.name, written.named, written.text, strikes, matches, waiting];
}

function decode(id: string, [name, named, text, strikes, matches, waiting = false]: Stored): RuleRecord {
  const unreported = matches.map(([reported, bindings]) => ({
    reported,
    bindings: new Map(bindings.map(([variable, term]) => [variable, decodeTerm(term)])),
  }));
  return Object.assign(new RuleRecord(id, { name, named, text }), {
    strikes,
    unreported,
    waiting,
    saved: true,
  });
}
