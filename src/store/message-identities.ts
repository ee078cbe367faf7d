import { hash } from 'node:crypto';
import type { StateChange, StateReader, StateRecord } from '../model/state.js';

const SECTION = 'store.inputs';
/** 72 bits, in base64. */
const DIGEST_LENGTH = 12;

/** The identities that one source brought in one commit: one row, whatever their number. */
interface DigestBatch {
  readonly number: number;
  digests: string;
}

interface SourceDigests {
  /** Oldest first. */
  readonly batches: DigestBatch[];
  /** Each digest's newest batch. It is built at the first `has`, which an MQTT source calls only for a redelivery. */
  known: Map<string, DigestBatch> | undefined;
  count: number;
  staged: DigestBatch | undefined;
}

const digestOf = (id: string) => hash('sha256', id, 'base64').slice(0, DIGEST_LENGTH);

function* digestsIn({ digests }: DigestBatch): Generator<string> {
  for (let at = 0; at < digests.length; at += DIGEST_LENGTH) yield digests.slice(at, at + DIGEST_LENGTH);
}

function indexOf(batches: readonly DigestBatch[]): Map<string, DigestBatch> {
  const known = new Map<string, DigestBatch>();
  for (const batch of batches) for (const digest of digestsIn(batch)) known.set(digest, batch);
  return known;
}

function forget(known: Map<string, DigestBatch>, batch: DigestBatch): void {
  for (const digest of digestsIn(batch)) if (known.get(digest) === batch) known.delete(digest);
}

const keyOf = (source: string, batch: DigestBatch) => `${batch.number} ${source}`;

/** The identities of each source's latest messages, so that one that comes again can count once. */
export class MessageIdentities {
  readonly #sources = new Map<string, SourceDigests>();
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

  /** True as soon as the id is added, even before its commit. So acknowledge a repeat only after the next commit. */
  has(source: string, id: string): boolean {
    const remembered = this.#sources.get(source);
    if (!remembered) return false;
    remembered.known ??= indexOf(remembered.batches);
    return remembered.known.has(digestOf(id));
  }

  /** Remembers an id. The next commit writes it. */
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

  /** Gives the changed rows, after forgetting all but about the last `limit` identities of each source. */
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

  #of(source: string): SourceDigests {
    let remembered = this.#sources.get(source);
    if (remembered) return remembered;
    remembered = { batches: [], known: undefined, count: 0, staged: undefined };
    this.#sources.set(source, remembered);
    return remembered;
  }
}
