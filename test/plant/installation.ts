/** The real gateway on a Pi with no clock of its own, between a broker and the phone of the person on call. */
import { groupCommits } from '../../src/gateway/commit-schedule.js';
import { Gateway } from '../../src/gateway/gateway.js';
import { Store } from '../../src/store/store.js';
import { SILENT_LOG } from '../simulator/machine.js';
import { MINUTE, SECOND } from './site.js';

export class Installation {
  /** What reached the phone, each event once, with the true time as `at`. */
  told = new Map();
  /** When the gateway or its broker was away, in true time. */
  troubles = [];
  #world;
  #setup;
  #folder;
  #gateway;
  #starts = 0;
  #skew = 0;
  #connected = false;
  /** The messages at QoS 1 that the broker holds until they are acknowledged. */
  #session = new Set();
  #packets = 0;

  constructor(world, setup, folder) {
    this.#world = world;
    this.#setup = setup;
    this.#folder = folder;
    this.#start();
  }

  get takesUploads() {
    return this.#gateway !== undefined;
  }

  /** A wired probe publishes at QoS 0, so what the gateway does not hear at once is lost. */
  publish({ name, kind }, content) {
    const message = { topic: name, payload: JSON.stringify(content) };
    if (kind !== 'wired') {
      const acknowledge = () => this.#session.delete(message);
      this.#session.add(Object.assign(message, { identity: String(++this.#packets), acknowledge }));
    }
    if (this.#connected) this.#deliver(message);
  }

  /** A logger waits for the answer, which comes after the commit. */
  upload({ name }, content) {
    this.#world.note('upload', `${name} ${JSON.stringify(content)}`);
    this.#gateway.message('uploads', { device: name, payload: JSON.stringify(content) });
    this.#gateway.commit();
  }

  loseBroker(length) {
    if (!this.#begins(length < MINUTE ? 'broker blip' : 'broker lost', length)) return;
    this.#connected = false;
    this.#gateway.setSourceUp('broker', false, 'connection lost');
    this.#world.after(length, () => this.#connect());
  }

  cutPower(length) {
    const [world, { random }] = [this.#world, this.#world];
    if (!this.#begins('power cut', length)) return;
    this.switchOff();
    world.after(length, () => {
      // Without a battery, the clock goes on from where it stood until the network sets it.
      this.#skew = random.pick([0, -length]);
      if (this.#skew !== 0) world.after(random.between(SECOND, 2 * MINUTE), () => this.#setClock());
      this.#start();
    });
  }

  switchOff() {
    this.#gateway?.store.close();
    this.#gateway = undefined;
    this.#connected = false;
  }

  #begins(kind, length) {
    const { now } = this.#world;
    if (!this.#connected || this.#skew !== 0) return false;
    this.#world.note(kind, `for ${length / MINUTE} min`);
    return this.troubles.push({ kind, from: now, until: now + length });
  }

  #setClock() {
    this.#world.note('clock set');
    this.#skew = 0;
    this.#gateway.wake();
  }

  #start() {
    const world = this.#world;
    const [life, bootedAt] = [++this.#starts, world.now];
    const clock = {
      boot: `boot${life}`,
      now: () => world.now + this.#skew,
      monotonic: () => world.now - bootedAt,
      after: (delay, run) => world.after(delay, () => this.#gateway && this.#starts === life && run()),
    };
    const phone = { batches: true, close: async () => {}, send: async (events) => this.#tell(events) };
    this.#gateway = new Gateway(this.#setup, {
      store: new Store({ ...this.#setup.config, folder: this.#folder, clock, temporary: true }),
      clock,
      synchronised: () => this.#skew === 0,
      stepTolerance: 500,
      commits: groupCommits(clock, (run) => clock.after(0, run)),
      seed: `s${life}`,
      log: SILENT_LOG,
      transports: {},
      withoutEvidence: true,
      network: { random: world.random.next, openSink: async () => phone },
    });
    this.#gateway.start();
    this.#connect();
  }

  #connect() {
    this.#connected = true;
    this.#gateway.setSourceUp('broker', true);
    for (const message of [...this.#session]) this.#deliver(message);
  }

  #deliver(message) {
    this.#world.note('message', `${message.topic} ${message.payload}`);
    this.#gateway.message('broker', { ...message });
    message.redelivered = true;
  }

  #tell(events) {
    for (const event of events) {
      if (this.told.has(event.id)) continue;
      this.told.set(event.id, { ...event, at: this.#world.now });
      const { rule, kind, reason } = event;
      this.#world.note(`told: ${[rule, kind, reason].filter(Boolean).join(' ')}`, JSON.stringify(event));
    }
  }
}
