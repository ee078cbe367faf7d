import { Problem } from '../../model/problem.js';
import { decodeTerm, encodeTerm } from '../../rdf/codec.js';
import { standardPrefixes } from '../../rdf/namespaces.js';
import type { Term } from '../../rdf/term.js';
import type { Rule } from '../../sparql/algebra.js';
import { fingerprint } from '../../sparql/syntax/fingerprint.js';
import { parseRules } from '../../sparql/syntax/parse.js';
import type { ProgramChange } from '../contract.js';
import type { EngineState } from '../state/engine-state.js';
import type { Section } from '../state/stored-sections.js';

/** After this many faults a rule is suspended until a reload. */
export const STRIKES = 3;

/** A match that has come or gone since a window's last report. `reported` is its count in that report. */
export interface Unreported {
  readonly bindings: ReadonlyMap<string, Term>;
  readonly reported: number;
}

/** What is stored of a rule. */
class RuleRecord {
  strikes = 0;
  /** Whether the rule is out of the network, because its nodes would pass a budget on the present facts. */
  waiting = false;
  unreported: readonly Unreported[] = [];
  live = true;
  dirty = false;
  saved = false;

  constructor(
    /** The id stays the same for as long as the rule's meaning does. */
    readonly id: string,
    readonly written: Pick<Rule, 'name' | 'named' | 'text'>,
  ) {}
}

export class RuleBookEntry extends RuleRecord {
  firings = 0;
  /** The rule's place in the order of firing and reporting. */
  rank = 0;
  /** By how many facts its firings have grown the workspace since the engine started. */
  factsAdded = 0;
  /** Whether the rule is new or changed, and has yet to fire on what it matches. */
  fresh = false;
  /** Whether the rule is an alert's that an earlier release had suspended. It has missed matches, and so is fresh. */
  revived = false;

  constructor(
    id: string,
    public rule: Rule,
  ) {
    super(id, rule);
  }

  /** The name that stands as `rule` in the rule's events. */
  get label(): string {
    return this.rule.reportsAs ?? this.rule.name;
  }

  get ofAlert(): boolean {
    return this.rule.ofAlert === true;
  }

  /** Whether the entry is running, and its nodes would do for this rule just as they are. */
  runsAs({ name, named, text, ofAlert }: Rule): boolean {
    const { rule } = this;
    const same = name === rule.name && named === rule.named && text === rule.text && ofAlert === rule.ofAlert;
    return same && !this.waiting && !this.suspended;
  }

  get suspended(): boolean {
    return this.strikes >= STRIKES;
  }
}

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
