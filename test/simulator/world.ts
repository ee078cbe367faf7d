import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Random } from './random.js';

const NOON = Date.parse('2026-03-10T12:00:00Z');
const SCRATCH = existsSync('/dev/shm') ? '/dev/shm' : tmpdir();

/** Gives the function from a seed to `{ breaches, trace, counts }`. `run` gets a new world and an empty folder. */
export const simulator = (run) => async (seed) => {
  const world = new World(seed, NOON + (seed % 60_000));
  const scratch = mkdtempSync(join(SCRATCH, 'retegate-simulator-'));
  try {
    await run(world, scratch);
  } catch (error) {
    world.breach('nothing throws', error.stack);
  } finally {
    rmSync(scratch, { recursive: true });
  }
  // The folder's name is the one thing that a seed does not fix.
  const trace = world.trace.map((line) => line.replaceAll(scratch, ''));
  return { breaches: world.breaches, trace, counts: world.counts };
};

/** What all parts of one run share: true time, chance, a trace, and the promises that were seen broken. */
class World {
  trace = [];
  breaches = [];
  /** How often each kind of thing happened, which shows that the faults are really met. */
  counts = {};
  /** Set for the end of a run, when nothing more goes wrong and every queue must drain. */
  calm = false;
  #waiting = [];

  constructor(seed, now) {
    this.random = new Random(seed);
    this.now = this.began = now;
  }

  /** Whether a fault of this probability strikes now. */
  mishap(probability) {
    return !this.calm && this.random.chance(probability);
  }

  note(kind, detail = '') {
    this.counts[kind] = (this.counts[kind] ?? 0) + 1;
    this.trace.push(`${((this.now - this.began) / 1000).toFixed(3).padStart(8)}  ${kind}  ${detail}`);
  }

  breach(promise, detail) {
    this.breaches.push({ promise, detail });
    this.note('BROKEN', `${promise}: ${detail}`);
  }

  /** As `Clock.after`. */
  after(delay, run) {
    const timer = { due: this.now + Math.max(0, Math.ceil(delay)), run };
    this.#waiting.splice(this.#waiting.findLastIndex(({ due }) => due <= timer.due) + 1, 0, timer);
    return () => {
      const index = this.#waiting.indexOf(timer);
      if (index >= 0) this.#waiting.splice(index, 1);
    };
  }

  /** Runs each timer at its time, and all the promises that it settles before the next. */
  async pass(duration) {
    const end = this.now + duration;
    for (;;) {
      // Asked for from a microtask, a tick runs once no microtask is left.
      await undefined;
      await new Promise((resolve) => process.nextTick(resolve));
      if (!(this.#waiting[0]?.due <= end)) break;
      const { due, run } = this.#waiting.shift();
      this.now = due;
      run();
    }
    this.now = end;
  }
}
