import type { Clock } from '../model/clock.js';

export interface TimekeeperOptions {
  readonly clock: Clock;
  /** What the system says of its clock; `undefined` if it has no way to say. */
  readonly reported: () => boolean | undefined;
  /** How far the wall clock may drift from the monotonic one between two reads before that counts as a step. */
  readonly tolerance: number;
  readonly lastCommit: number | undefined;
  /** Called from within `now` while the time is still `from`, so that what fell due by then has its true age. */
  readonly beforeStep?: (from: number) => void;
  /** Called from within `now`, before the new time is given. */
  readonly stepped: (from: number, to: number) => void;
}

/**
 * Engine time. It follows the wall clock, and goes back only by a step that it announces. A machine that boots
 * in the past counts on from the last commit until its clock is set.
 */
export class Timekeeper {
  readonly #options: TimekeeperOptions;
  /** The wall clock minus the monotonic clock, when they were last read. */
  #origin: number;
  /** How far engine time is ahead of a wall clock that is known to be wrong. */
  #lead: number;
  #latest: number;
  #aboutToStep = false;

  constructor(options: TimekeeperOptions) {
    this.#options = options;
    const wall = options.clock.now();
    this.#origin = wall - options.clock.monotonic();
    this.#latest = Math.max(wall, options.lastCommit ?? wall);
    this.#lead = this.#latest - wall;
  }

  /** The last time that `now` gave, or the time of the start. */
  get latest(): number {
    return this.#latest;
  }

  get synchronised(): boolean {
    return !this.#aboutToStep && this.#lead <= this.#options.tolerance && this.#options.reported() !== false;
  }

  /** The time by the monotonic clock alone. Unlike `now`, it never calls `beforeStep` or `stepped`. */
  peek(): number {
    return Math.max(this.#latest, Math.round(this.#origin + this.#options.clock.monotonic() + this.#lead));
  }

  now(): number {
    const { clock, tolerance, reported } = this.#options;
    const wall = clock.now();
    const origin = wall - clock.monotonic();
    if (Math.abs(origin - this.#origin) > tolerance || (this.#lead > 0 && reported())) return this.#follow();
    this.#origin = origin;
    return (this.#latest = Math.max(this.#latest, wall + this.#lead));
  }

  // The clocks are read again, since a process that is paused between the two reads sees a step that never was.
  #follow(): number {
    const { clock, tolerance, reported, beforeStep, stepped } = this.#options;
    const [wall, elapsed] = [clock.now(), clock.monotonic()];
    const from = Math.max(this.#latest, Math.round(this.#origin + elapsed + this.#lead));
    const stillBehind = this.#lead > tolerance && wall < from && !reported();
    const isStep = !stillBehind && Math.abs(wall - from) > tolerance;
    if (isStep) {
      this.#aboutToStep = true;
      beforeStep?.((this.#latest = from));
      this.#aboutToStep = false;
    }
    this.#origin = wall - elapsed;
    this.#lead = stillBehind ? from - wall : 0;
    this.#latest = isStep ? wall : from;
    if (isStep) stepped(from, wall);
    return this.#latest;
  }
}
