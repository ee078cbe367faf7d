/** The W3C's test manifests. */
import { readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { readRdfFile } from '../../src/config/data-files.js';
import type { Quad, Term } from '../../src/rdf/term.js';

const localName = (iri: string) => iri.replace(/^.*[#/]/, '');

/** Looks predicates up by local name, which is enough for the few vocabularies of the suites. */
export class Description {
  readonly #objects = new Map<string, Term[]>();

  constructor(readonly quads: readonly Quad[]) {
    for (const [subject, predicate, object] of quads) {
      const key = `${subject.value} ${localName(predicate.value)}`;
      this.#objects.set(key, [...(this.#objects.get(key) ?? []), object]);
    }
  }

  all(subject: Term | undefined, predicate: string): Term[] {
    return this.#objects.get(`${subject?.value} ${predicate}`) ?? [];
  }

  one(subject: Term | undefined, predicate: string): Term | undefined {
    return this.all(subject, predicate)[0];
  }

  /** The members of a list; any other term stands for itself. */
  list(head: Term): Term[] {
    const first = this.one(head, 'first');
    if (first) return [first, ...this.list(this.one(head, 'rest')!)];
    return localName(head.value) === 'nil' ? [] : [head];
  }
}

export interface GraphFile {
  readonly path: string;
  /** `undefined` for the default graph. */
  readonly graph: string | undefined;
}

export interface Test {
  /** The folder and the name in its manifest, such as `aggregates/agg01`. */
  readonly id: string;
  /** Such as `QueryEvaluationTest`. */
  readonly type: string;
  /** The file that holds the query or the update. */
  readonly operation: string;
  readonly data: readonly GraphFile[];
  readonly resultFile: string | undefined;
  readonly resultData: readonly GraphFile[];
  /** Any number of duplicates is right, as under REDUCED. */
  readonly lax: boolean;
  readonly regimes: readonly string[];
}

function describeTest(manifest: Description, entry: Term, folder: string): Test {
  const path = (term: Term | undefined) =>
    term?.value.startsWith('file:') ? fileURLToPath(term.value) : undefined;
  const graphFiles = (node: Term | undefined): GraphFile[] => [
    ...manifest.all(node, 'data').map((file) => ({ path: path(file)!, graph: undefined })),
    ...manifest.all(node, 'graphData').map((graph) => ({
      path: path(manifest.one(graph, 'graph') ?? graph)!,
      graph: (manifest.one(graph, 'label') ?? graph).value,
    })),
  ];
  const [action, result] = [manifest.one(entry, 'action'), manifest.one(entry, 'result')];
  return {
    id: `${basename(folder)}/${localName(entry.value)}`,
    type: localName(manifest.one(entry, 'type')?.value ?? ''),
    operation: path(manifest.one(action, 'query') ?? manifest.one(action, 'request') ?? action) ?? '',
    data: graphFiles(action),
    resultFile: path(result),
    resultData: graphFiles(result),
    lax: manifest.one(entry, 'resultCardinality') !== undefined,
    regimes: manifest
      .all(action, 'entailmentRegime')
      .flatMap((regimes) => manifest.list(regimes).map(({ value }) => localName(value))),
  };
}

/** The entries of every `manifest.ttl` under a folder. */
export async function findTests(folder: string): Promise<Test[]> {
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  const tests: Test[] = [];
  for (const file of files.filter((name) => basename(name) === 'manifest.ttl').sort()) {
    const path = join(folder, file);
    const manifest = new Description(await readRdfFile(path));
    const lists = manifest.quads.filter(([, predicate]) => localName(predicate.value) === 'entries');
    const entries = lists.flatMap(([, , head]) => manifest.list(head));
    tests.push(...entries.map((entry) => describeTest(manifest, entry, dirname(path))));
  }
  return tests;
}
