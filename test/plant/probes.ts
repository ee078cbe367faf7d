/** The kinds of probe, and all that goes wrong with one. */
import { HOUR, LIMIT, MINUTE, SECOND, SILENCE } from './site.js';

/** A battery sensor checks in at least this often, and a logger uploads this often. */
const [CHECK_IN, UPLOAD] = [20 * MINUTE, 40 * MINUTE];

/** What a failing probe sends in the place of its temperature. */
const FAILURES = {
  'probe dead': () => undefined,
  'probe stuck at -127': () => -127,
  'probe unavailable': () => 'unavailable',
  'probe sends text': () => 'ERR 4',
  'probe sends text now and then': (value, count) => (count % 4 === 0 ? 'ERR 4' : value),
};

/**
 * A `wired` probe sends its value at a steady rhythm, and a `stamped` one adds the time by its own clock. A `battery`
 * sensor reports only changes. A `logger` stamps its values, and uploads many at a time.
 */
export const KINDS = ['wired', 'stamped', 'battery', 'logger'];

export class Probe {
  /** What went wrong and when, in true time. */
  troubles = [];
  /** Its clock less the true time: at first, and after each step. */
  offsets = [0];
  /** When it handed over readings that it had kept. */
  backlogs = [];
  #world;
  #network;
  #failure;
  #link;
  #kept = [];
  #count = 0;
  #sent = { at: -Infinity };

  constructor(world, network, { name, kind, room }) {
    const { random } = world;
    Object.assign(this, { name, kind, room });
    this.#world = world;
    this.#network = network;
    this.hasClock = kind === 'stamped' || kind === 'logger';
    this.period = kind === 'logger' ? 2 * MINUTE : MINUTE;
    /** How long it may take to tell that the probe has fallen silent. */
    this.silence = SILENCE[kind] ?? 5 * this.period;
    if (this.hasClock) this.offsets = [random.pick([0, 0, 40 * SECOND, -7 * MINUTE, -3 * HOUR])];
    world.after(random.between(0, this.period), () => this.#sample());
    if (kind === 'logger') world.after(random.between(0, UPLOAD), () => this.#upload());
  }

  /** Begins one kind of trouble, unless the probe has some already. */
  goWrong(length) {
    const [world, { random }] = [this.#world, this.#world];
    if (this.troubles.at(-1)?.until > world.now) return;
    const ofClock = this.hasClock ? ['link lost, backlog kept', 'device clock stepped'] : [];
    const kind = random.pick([...Object.keys(FAILURES), 'link lost', ...ofClock, ...ofClock]);
    const isStep = kind === 'device clock stepped';
    this.troubles.push({ kind, from: world.now, until: world.now + (isStep ? 0 : length) });
    const step = random.pick([-1, 1]) * random.pick([3 * MINUTE, 20 * MINUTE, HOUR, 30 * HOUR]);
    world.note(kind, `${this.name} ${isStep ? `by ${step / MINUTE} min` : `for ${length / MINUTE} min`}`);
    if (isStep) return void this.offsets.push(this.offsets.at(-1) + step);
    this.#failure = FAILURES[kind];
    this.#link = kind.startsWith('link lost') ? kind : undefined;
    world.after(length, () => (this.#failure = this.#link = undefined));
  }

  #sample() {
    const { now, random } = this.#world;
    this.#world.after(this.period + random.between(-SECOND, SECOND), () => this.#sample());
    const value = Math.round(this.room.temperature(now) * 10) / 10;
    const temperature = this.#failure ? this.#failure(value, ++this.#count) : value;
    if (temperature === undefined || !this.#isWorthSending(temperature) || this.#link === 'link lost') return;
    this.#kept.push({
      ...(this.hasClock && { time: new Date(now + this.offsets.at(-1)).toISOString() }),
      temperature,
    });
    if (this.kind !== 'logger' && !this.#link) this.#flush((payload) => this.#network.publish(this, payload));
  }

  /** Draughts and doors make a battery sensor report at odd times too. */
  #isWorthSending(temperature) {
    if (this.kind !== 'battery') return true;
    const { now, random } = this.#world;
    const { at, value } = this.#sent;
    const changed =
      typeof temperature === 'string' ? temperature !== value : !(Math.abs(temperature - value) < 1);
    const crossed = temperature > LIMIT !== value > LIMIT;
    if (!changed && !crossed && now - at < CHECK_IN && !random.chance(0.2)) return false;
    this.#sent = { at: now, value: temperature };
    return true;
  }

  #upload() {
    const isReachable = !this.#link && this.#network.takesUploads;
    this.#world.after(isReachable ? UPLOAD : MINUTE, () => this.#upload());
    if (isReachable) this.#flush((payload) => this.#network.upload(this, payload));
  }

  #flush(send) {
    const kept = this.#kept.splice(0);
    if (kept.length <= 1) return kept.forEach(send);
    this.backlogs.push(this.#world.now);
    const how = this.#world.random.pick(['in one message', 'oldest first', 'newest first']);
    this.#world.note(`backlog ${how}`, `${this.name} ${kept.length} readings`);
    if (how === 'in one message') send(kept);
    else (how === 'newest first' ? kept.reverse() : kept).forEach(send);
  }
}
