import { hash } from 'node:crypto';
import type { StateChange, StateReader, StateRecord } from '../model/state.js';

const SECTION = 'store.inputs';
/** 72 bits, in base64. */
const DIGEST_LENGTH = 12;

/** The identities that one source brought in one commit: one row, whatever their number. */
interface Batch {
  readonly number: number;
  digests: string;
}

interface Remembered {
  /** Oldest first. */
  readonly batches: Batch[];
  /** Each digest's newest batch. It is made at the first question: an MQTT source asks only of a redelivery. */
  known: Map<string, Batch> | undefined;
  count: number;
  staged: Batch | undefined;
}

const digestOf = (id: string) => hash('sha256', id, 'base64').slice(0, DIGEST_LENGTH);

function* digestsIn({ digests }: Batch): Generator<string> {
  for (let at = 0; at < digests.length; at += DIGEST_LENGTH) yield digests.slice(at, at + DIGEST_LENGTH);
}

function indexOf(batches: readonly Batch[]): Map<string, Batch> {
  const known = new Map<string, Batch>();
  for (const batch of batches) for (const digest of digestsIn(batch)) known.set(digest, batch);
  return known;
}

function forget(known: Map<string, Batch>, batch: Batch): void {
  for (const digest of digestsIn(batch)) if (known.get(digest) === batch) known.delete(digest);
}

const keyOf = (source: string, batch: Batch) => `${batch.number} ${source}`;

/** The identities of each source's latest messages, so that one that comes again can count once. */
export class MessageIdentities {
  readonly #sources = new Map<string, Remembered>();
  #nextNumber = 0;
  #dirty = false;

  constructor(read: StateReader) {
    const rows = [...read(SECTION)].map(({ key, value }) => ({ key, number: parseInt(key), digests: value }));
    for (const { key, ...batch } of rows.sort((a, b) => a.number - b.number)) {
      const remembered = this.#of(key.slice(key.indexOf(' ') + 1));
      remembered.batches.push(batch);
      remembered.count += batch.digests.length / DIGEST_LENGTH;
      this.#nextNumber = batch.number + 1;
    }
  }

  /** True from `add` on, so acknowledge a repeat only after the next commit, like any other message. */
  has(source: string, id: string): boolean {
    const remembered = this.#sources.get(source);
    if (!remembered) return false;
    remembered.known ??= indexOf(remembered.batches);
    return remembered.known.has(digestOf(id));
  }

  /** It is written by the next commit. */
  add(source: string, id: string): void {
    const remembered = this.#of(source);
    if (!remembered.staged)
      remembered.batches.push((remembered.staged = { number: this.#nextNumber++, digests: '' }));
    const digest = digestOf(id);
    remembered.staged.digests += digest;
    remembered.known?.set(digest, remembered.staged);
    remembered.count++;
    this.#dirty = true;
  }

  get dirty(): boolean {
    return this.#dirty;
  }

  /** Forgets all but about the last `limit` identities of each source. */
  takeChanges(limit: number): StateChange[] {
    const changes: StateChange[] = [];
    for (const [source, remembered] of this.#sources) {
      const { batches, known, staged } = remembered;
      if (!staged) continue;
      changes.push({ section: SECTION, key: keyOf(source, staged), value: staged.digests });
      remembered.staged = undefined;
      while (batches.length > 1 && remembered.count - batches[0]!.digests.length / DIGEST_LENGTH >= limit) {
        const oldest = batches.shift()!;
        remembered.count -= oldest.digests.length / DIGEST_LENGTH;
        if (known) forget(known, oldest);
        changes.push({ section: SECTION, key: keyOf(source, oldest), value: undefined });
      }
    }
    this.#dirty = false;
    return changes;
  }

  *snapshot(): Generator<StateRecord> {
    for (const [source, { batches }] of this.#sources)
      for (const batch of batches)
        yield { section: SECTION, key: keyOf(source, batch), value: batch.digests };
  }

  #of(source: string): Remembered {
    let remembered = this.#sources.get(source);
    if (!remembered)
      this.#sources.set(
        source,
        (remembered = { batches: [], known: undefined, count: 0, staged: undefined }),
      );
    return remembered;
  }
}
