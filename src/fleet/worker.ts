/** A worker's NATS side: it makes the streams, follows its partitions' logs, and puts beats and rules into them. */
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ProgramChange } from '../engine/contract.js';
import type { Gateway } from '../gateway/gateway.js';
import type { Log } from '../model/log.js';
import type { Setup } from '../gateway/setup.js';
import type { RulesView } from '../inspect/view.js';
import { GATEWAY_RULE } from '../model/derived-event.js';
import { Problem } from '../model/problem.js';
import { logStream, logSubject } from '../transport/nats-fleet.js';
import { NatsLink, natsOutage, type NatsSession } from '../transport/nats-link.js';
import { followLog } from '../transport/nats-log.js';
import { outageText, RETRY_DELAY } from '../transport/outage.js';
import { Announcer } from './announcer.js';
import { PartitionReader, type ReaderListener } from './partition-reader.js';
import { connectionOf, RESULTS_SINK, type FleetOptions } from '../config/fleet-options.js';
import type { Partitions } from './partitions.js';
import { packRuleSet, ruleSetOf, type RuleSet } from './rule-set.js';
import { makeStreams } from './streams.js';

const POLL_EVERY = 50;
/** How long a partition may be unreadable before that is a fault. It is long enough for a NATS leader election. */
const OUTAGE_GRACE = 30_000;
/** How long a start waits to hear of a wrong layout, and a reload to see its rules come back through the log. */
const [START_WAIT, RELOAD_WAIT] = [3000, 10_000];
const NO_CHANGE: ProgramChange = { added: [], changed: [], removed: [], factsAdded: 0, factsRemoved: 0 };
const BEAT = new Uint8Array();

export class Worker {
  readonly #gateway: Gateway;
  readonly #partitions: Partitions;
  readonly #log: Log;
  readonly #fleet: FleetOptions;
  readonly #link: NatsLink;
  readonly #readers: readonly PartitionReader[];
  readonly #announcer: Announcer;
  readonly #stopping = new AbortController();
  /** The partitions with a beat on its way. */
  readonly #beating = new Set<number>();
  /** The readers that have yet to reach the end of their logs since the start. */
  readonly #behind: Set<PartitionReader>;
  #pollTimer: NodeJS.Timeout | undefined;
  #filesCompared = false;
  #inOutage = false;

  constructor(gateway: Gateway, partitions: Partitions, log: Log) {
    const { config, redact } = gateway.setup;
    this.#gateway = gateway;
    this.#partitions = partitions;
    this.#log = log;
    this.#fleet = config.fleet!;
    this.#link = new NatsLink(connectionOf(this.#fleet), `${config.gateway} worker`);
    this.#announcer = new Announcer(this.#link, this.#fleet, this.#stopping.signal);
    const listener: ReaderListener = {
      results: (results) => gateway.relay(results),
      redact,
      stopped: (message) => this.#notify('fault', message),
      // A full outbox would drop results. The log can hold the input instead.
      hasRoom: () => gateway.store.outbox.total(RESULTS_SINK).bytes < gateway.setup.config.limits.outbox / 4,
    };
    this.#readers = partitions.all.map((partition) => new PartitionReader(partition, listener));
    this.#behind = new Set(this.#readers);
  }

  /** Throws a `Problem` if NATS answers at once and the fleet there is not as configured. Else it goes on trying. */
  async start(): Promise<void> {
    this.#pollTimer = setInterval(() => this.#poll(), POLL_EVERY);
    let failed!: () => void;
    const firstFailure = new Promise<void>((resolve) => (failed = resolve));
    const joining = this.#join(failed);
    await Promise.race([joining, firstFailure, sleep(START_WAIT, undefined, { ref: false })]);
    joining.catch((error: Problem) => {
      for (const reader of this.#readers) reader.down({ cause: error.reason });
    });
  }

  /**
   * Puts the rules into the log of every partition, its own or not. If it throws before any has them, nothing has
   * changed. If they are still on their way, `after` has a warning that says so.
   */
  async reload(setup: Setup): Promise<{ before: Setup; after: Setup; change: ProgramChange }> {
    const before = this.#partitions.inForce();
    const rules = ruleSetOf(setup);
    const session = await this.#link.session();
    const marks = this.#partitions.all.map(({ rulesOutcome }) => rulesOutcome);
    const announced = this.#announce(rules, packed(rules, session));
    const outcomes = () =>
      this.#partitions.all.flatMap(({ rulesOutcome: outcome }, index) =>
        outcome && outcome !== marks[index] && outcome.digest === rules.digest ? [outcome.change] : [],
      );
    let everywhere = false;
    void announced.then(() => (everywhere = true));
    const isDone = () => everywhere && outcomes().length === marks.length;
    for (let waited = 0; !isDone() && waited < RELOAD_WAIT; waited += POLL_EVERY) await sleep(POLL_EVERY);

    const refusal = outcomes().find((change) => change instanceof Problem);
    if (refusal)
      throw new Problem(`${refusal.reason}. Any partition that could take the new rules has done so`);
    this.#partitions.useFiles(setup);
    const [change = NO_CHANGE] = outcomes() as ProgramChange[];
    const warning = 'the rules have yet to reach every partition; `status` shows which each has';
    return { before, change, after: isDone() ? setup : { ...setup, warnings: [...setup.warnings, warning] } };
  }

  view(): RulesView {
    const view = this.#partitions.view();
    const partitions = view.fleet.partitions.map((each, index) => ({
      ...each,
      ...this.#readers[index]!.status(),
    }));
    return { ...view, fleet: { ...view.fleet, partitions } };
  }

  stop(): Promise<void> {
    clearInterval(this.#pollTimer);
    this.#stopping.abort();
    for (const reader of this.#readers) reader.stop();
    return this.#link.close();
  }

  async #join(failed: () => void): Promise<void> {
    for (let lastCause; ; await sleep(RETRY_DELAY, undefined, { ref: false })) {
      if (this.#stopping.signal.aborted) return;
      try {
        const session = await this.#link.session();
        await makeStreams(session, this.#fleet, packed(this.#partitions.files, session));
        break;
      } catch (error) {
        if (error instanceof Problem) throw new Problem(error.reason, this.#gateway.setup.keyAt(['fleet']));
        const outage = natsOutage(error, this.#link.address);
        if (outage.cause !== lastCause)
          this.#log.warn({}, `fleet: ${this.#gateway.setup.redact(outageText(outage))}`);
        lastCause = outage.cause;
        for (const reader of this.#readers) reader.down(outage);
        failed();
      }
    }
    for (const reader of this.#readers)
      void followLog(this.#link, logStream(this.#fleet.name, reader.partition.number), reader, reader.signal);
  }

  #poll(): void {
    for (const reader of this.#readers) {
      const { number } = reader.partition;
      if (reader.caughtUp) this.#behind.delete(reader);
      if (!this.#beating.has(number) && reader.wantsBeat()) void this.#beat(number);
    }
    if (!this.#filesCompared && this.#behind.size === 0) void this.#announceFilesIfNew();
    const failing = this.#readers.find(
      ({ failingSince = Infinity }) => performance.now() - failingSince > OUTAGE_GRACE,
    );
    if (this.#inOutage === (failing !== undefined)) return;
    this.#inOutage = !this.#inOutage;
    if (failing)
      this.#notify(
        'fault',
        `partition ${failing.partition.number} cannot be read: ${failing.status().error}`,
      );
    else this.#notify('cleared', 'its partitions are read again');
  }

  async #beat(partition: number): Promise<void> {
    this.#beating.add(partition);
    try {
      const session = await this.#link.session();
      await session.append(logSubject(this.#fleet.name, this.#fleet, partition, 'beat'), BEAT);
    } catch {
      // Another beat follows while something is due, and the reader reports any outage.
    }
    this.#beating.delete(partition);
  }

  /**
   * Runs once after a start. The worker's files are announced if the log has never had them, or if they were edited
   * here during the stop. Otherwise they are older than the log's rules, and a mere restart must not bring them back.
   */
  async #announceFilesIfNew(): Promise<void> {
    const { files, all, lastFiles } = this.#partitions;
    this.#filesCompared = true;
    const edited = (lastFiles.get(this.#hostAndFolder) ?? files.digest) !== files.digest;
    const inForce = all.every(({ rules }) => rules?.digest === files.digest);
    if (!edited && all.every((partition) => partition.hasHadRules(files.digest))) {
      if (!inForce)
        this.#log.warn({}, "the fleet's rules are newer than this worker's files, and it runs the fleet's");
      return this.#noteFiles(files);
    }
    try {
      await this.#announce(files, packed(files, await this.#link.session()));
    } catch (error) {
      if (error instanceof Problem) this.#notify('fault', error.reason);
      else this.#filesCompared = false;
    }
  }

  async #announce(rules: RuleSet, data: Uint8Array): Promise<void> {
    this.#filesCompared = true;
    if (await this.#announcer.announce(data)) this.#noteFiles(rules);
  }

  #noteFiles({ digest }: RuleSet): void {
    if (this.#stopping.signal.aborted) return;
    this.#partitions.lastFiles.set(this.#hostAndFolder, digest);
    this.#gateway.commitSoon();
  }

  /**
   * The key under `lastFiles`. State that was copied from a peer has the peer's key, and so says nothing of our files.
   */
  get #hostAndFolder(): string {
    return `${hostname()} ${this.#gateway.setup.config.state}`;
  }

  #notify(kind: 'fault' | 'cleared', text: string): void {
    const message = `worker of the fleet "${this.#fleet.name}": ${text}`;
    this.#gateway.notify({ rule: GATEWAY_RULE, kind, severity: 'critical', message });
  }
}

function packed(rules: RuleSet, { largest }: NatsSession): Uint8Array {
  const data = packRuleSet(rules);
  if (data.length <= largest) return data;
  throw new Problem(
    `the rules and facts are ${data.length} bytes when compressed, and must fit one NATS message of ${largest}; ` +
      "raise the servers' max_payload",
  );
}
