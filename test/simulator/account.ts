import { COMMIT } from './site.js';

/**
 * The simulator's own books: what the gateway was given and derived, and how much of that has reached the disk. A
 * crash strikes out the rest, so `steps` ends as the one history that the gateway lived through.
 */
export class Account {
  /** Every message that was made, by its payload's buffer. */
  inputs = new Map();
  steps = [];
  /** Each durable event by its id, with the true time of its commit. */
  events = new Map();
  /** Its `time`, and the engine's own when it was made, `since` which the rules have seen nothing. */
  lastCommit;
  /** From a commit that failed until one succeeds. Meanwhile the gateway promises only memory. */
  failing = false;
  /** Whether a crash has struck while the disk failed, and so undone what the outside had seen. */
  undone = false;
  #world;
  #steps = [];
  #events = [];

  constructor(world) {
    this.#world = world;
  }

  did(step) {
    this.#steps.push(step);
  }

  derived(events) {
    for (const event of events) this.#events.push({ event, at: this.#world.now });
  }

  committed(times) {
    for (const step of this.#steps.splice(0)) {
      this.steps.push(step);
      const input = this.inputs.get(step.message?.payload);
      if (input) input.stored++;
    }
    for (const entry of this.#events.splice(0)) {
      if (this.events.has(entry.event.id)) this.#world.breach('no id is used twice', entry.event.id);
      this.events.set(entry.event.id, entry);
    }
    this.lastCommit = times;
    this.failing = false;
  }

  crashed() {
    for (const { message } of this.#steps.splice(0)) {
      const input = this.inputs.get(message?.payload);
      if (!input) continue;
      input.mayBeLost ||= this.failing;
      if (input.source === 'board' && !this.failing && this.#world.now - input.madeAt > COMMIT)
        this.#world.breach('a power cut loses at most one commit interval', input.text);
    }
    this.#events = [];
    this.undone ||= this.failing;
    this.failing = false;
  }

  acknowledged(input) {
    if (input.stored === 0 && !this.failing) this.#world.breach('acknowledged input is on disk', input.text);
  }

  /** A forwarded reading is known by its message, and any other event by its id. */
  isDurable(event) {
    if (event.kind !== 'reading') return this.events.has(event.id);
    for (const input of this.inputs.values())
      if (input.value === event.value && input.stored > 0) return true;
    return false;
  }
}
