/** A Raspberry Pi with a poor clock, card and power supply, on which the real gateway lives and dies. */
import { existsSync, readFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { groupCommits } from '../../src/gateway/commit-schedule.js';
import { Gateway } from '../../src/gateway/gateway.js';
import { Problem } from '../../src/model/problem.js';
import { Store } from '../../src/store/store.js';

export const SILENT_LOG = { info() {}, warn() {}, error() {} };
const [MINUTE, HOUR] = [60_000, 3_600_000];

class Crash extends Error {}

export class Machine {
  /** While it runs and takes input. */
  gateway;
  diskFull = false;
  /** When it was not running, in true time. */
  downtimes = [];
  /** Are told of each start and each end of the gateway. */
  watchers = [];
  #world;
  #account;
  #folder;
  #openSink;
  #life;
  #starts = 0;
  #boot;
  /** The wall clock less true time. The system calls it synchronised only when this is 0. */
  #skew = 0;
  #synchronised = true;
  #clockChangedAt = -Infinity;
  #doom;

  constructor(world, account, { folder, setup, openSink }) {
    this.#world = world;
    this.#account = account;
    this.#folder = folder;
    this.#openSink = openSink;
    this.#boot = { name: 'first', at: world.now - HOUR };
    this.setup = setup;
  }

  start() {
    const [world, account] = [this.#world, this.#account];
    const life = (this.#life = {});
    const boot = this.#boot;
    const clock = {
      boot: boot.name,
      now: () => world.now + this.#skew,
      monotonic: () => world.now - boot.at,
      after: (delay, run) => world.after(delay, () => this.#life === life && this.#turn(run)),
    };
    const disk = (moment) => this.#disk(moment);
    const options = { ...this.setup.config, folder: this.#folder, clock, temporary: true, disk };
    const store = (life.store = new Store(options));
    const commit = store.commit.bind(store);
    store.commit = (record, snapshot) => {
      this.#willCommit(life, record);
      return commit(record, snapshot);
    };
    const gateway = new Gateway(this.setup, {
      store,
      clock,
      synchronised: () => this.#synchronised,
      stepTolerance: 500,
      commits: groupCommits(clock, (run) => clock.after(0, run)),
      seed: `s${++this.#starts}`,
      log: SILENT_LOG,
      transports: {},
      network: {
        random: world.random.next,
        openSink: async (options, context) => this.#openSink(options, context, clock),
      },
      record: (step) => account.did(step),
    });
    this.gateway = life.gateway = gateway;
    life.setup = this.setup;
    this.#clockChangedAt = world.now;
    if (this.downtimes.length > 0) this.downtimes.at(-1).to = world.now;
    world.note('start', new Date(gateway.startedAt).toISOString());
    if (gateway.startedAt < account.lastCommit?.time)
      world.breach('time starts no earlier than the last commit', '');
    account.did({
      at: gateway.startedAt,
      started: true,
      since: account.lastCommit?.since,
      setup: this.setup,
    });
    this.use(() => gateway.start());
    if (this.gateway) for (const watcher of this.watchers) watcher.started();
  }

  /** Gives the gateway one turn, if it is running. */
  use(turn) {
    if (this.gateway) this.#turn(() => turn(this.gateway));
  }

  /** At once, or at that moment of the next commit. */
  crash(moment) {
    if (moment) this.#doom = moment;
    else if (this.#life) this.#end('crash between commits');
  }

  stop() {
    const [life, gateway] = [this.#life, this.gateway];
    if (!gateway) return;
    this.gateway = undefined;
    const end = (how) => this.#life === life && this.#end(how);
    gateway.stop().then(
      () => end('stop'),
      (error) => (error instanceof Crash ? end(error.message) : this.#world.breach('it stops', error.stack)),
    );
  }

  edit(setup) {
    const before = this.setup;
    this.setup = setup;
    this.#world.note(this.gateway ? 'reload' : 'edit while stopped');
    this.use((gateway) => {
      try {
        gateway.reload(setup);
      } catch (error) {
        if (!(error instanceof Problem) || !/rule "bad-/.test(error.message)) throw error;
        this.#world.note('reload refused', error.reason);
        this.setup = before;
      }
    });
  }

  /** To the true time if `by` is not given. The gateway notices at its next turn, a heartbeat at the latest. */
  stepClock(by) {
    this.#skew = by === undefined ? 0 : this.#skew + by;
    this.#synchronised = by === undefined;
    this.#clockChangedAt = this.#world.now;
    this.#world.note(by === undefined ? 'clock synchronised' : 'clock stepped', by);
    this.#world.after(this.#world.random.between(1, 1000), () => this.use((gateway) => gateway.wake()));
  }

  #turn(run) {
    try {
      run();
    } catch (error) {
      if (!(error instanceof Crash)) throw error;
      this.#end(error.message);
    }
  }

  #willCommit(life, { time, events }) {
    const { setup } = life.gateway;
    if (setup !== life.setup) this.#account.did({ at: time, setup: (life.setup = setup) });
    life.committing = { time, since: life.gateway.time.latest };
    this.#account.derived(events.map(({ event }) => event));
    for (const { event } of events) {
      this.#world.note('derived', JSON.stringify(event));
      if (
        this.#world.now - this.#clockChangedAt > 1000 &&
        (event.clock === 'unsynced') === this.#synchronised
      )
        this.#world.breach('events say whether the clock is synchronised', event.id);
    }
  }

  #disk(moment) {
    if (moment === 'within' && this.diskFull) {
      this.#account.failing = true;
      this.#world.note('commit failed');
      throw Object.assign(new Error('database or disk is full'), { code: 'SQLITE_FULL' });
    }
    if (moment === 'after') this.#account.committed(this.#life.committing);
    if (moment !== this.#doom || this.#world.calm) return;
    this.#doom = undefined;
    throw new Crash(`crash ${moment} a commit`);
  }

  #end(how) {
    const world = this.#world;
    const { random } = world;
    const { store } = this.#life;
    this.gateway = this.#life = undefined;
    world.note(how);
    this.#account.crashed();
    this.downtimes.push({ from: world.now, to: Infinity });
    for (const watcher of this.watchers) watcher.ended();
    if (how === 'stop') store.close();
    else this.#abandon(store);
    if (world.mishap(0.5)) this.#reboot();
    const away = world.calm
      ? 0
      : random.pick([0, random.between(1, 5000), random.between(5000, 2.5 * MINUTE)]);
    world.after(away, () => this.start());
  }

  /** Closing folds the WAL into the database, which a crash does not, so both files are put back as they were. */
  #abandon(store) {
    const paths = ['state.db', 'state.db-wal'].map((name) => join(this.#folder, name));
    const files = paths.map((path) => [path, readFileSync(path)]);
    store.close();
    for (const [path, bytes] of files) writeFileSync(path, bytes);
  }

  #reboot() {
    const world = this.#world;
    const { random } = world;
    this.#boot = { name: `boot${this.#starts}`, at: world.now - random.between(1, MINUTE) };
    this.#tearLog();
    // A clock of its own, no clock at all, or the time of the last hourly save.
    const skew = random.pick([0, -world.now, -random.between(1000, HOUR)]);
    [this.#skew, this.#synchronised] = [skew, skew === 0];
    world.note(skew === 0 ? 'reboot' : 'reboot in the past');
    if (skew !== 0) world.after(random.between(0, 3 * MINUTE), () => this.stepClock());
  }

  /** events.ndjson is not flushed, so a power cut may lose its end or leave a hole in it. */
  #tearLog() {
    const log = join(this.#folder, 'events.ndjson');
    if (!existsSync(log)) return;
    const bytes = readFileSync(log);
    const whole = this.#world.random.between(0, bytes.length);
    if (this.#world.random.chance(0.5)) truncateSync(log, whole);
    else writeFileSync(log, bytes.fill(0, whole, Math.min(bytes.length, whole + 512)));
  }

  /** Ends the run. */
  switchOff() {
    this.#life?.store.close();
    this.gateway = this.#life = undefined;
  }
}
