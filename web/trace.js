const MOST_POINTS = 4000;
const STRETCHES = 800;
const LEAST_GAP = 10_000;

/** The points of one series: those from the history, and then those that arrive. */
export class Trace {
  constructor({ step = 1, times = [], values = [] } = {}) {
    Object.assign(this, { step, times, values });
  }

  /** Points that are not newer than the last are known already. */
  add(time, value) {
    if (time <= this.times.at(-1)) return;
    this.times.push(time);
    this.values.push(value);
    if (this.times.length > MOST_POINTS) this.#thin();
  }

  /** One older point stays, for the line to come in from. */
  forgetBefore(time) {
    const gone = this.times.findLastIndex((one) => one < time);
    this.times.splice(0, gone);
    this.values.splice(0, gone);
  }

  /**
   * `[times, values]`, with a null wherever the device was silent for far longer than is its habit. `latest` is a
   * reading that may not have been committed yet: it is drawn but not kept, since those before it are still to come.
   */
  line(latest, withGaps) {
    const [times, values] = [[...this.times], [...this.values]];
    if (latest && !(latest.time <= times.at(-1))) {
      times.push(latest.time);
      values.push(latest.value);
    }
    const intervals = times.slice(1).map((time, index) => time - times[index]);
    const habit = [...intervals].sort((a, b) => a - b)[Math.floor(intervals.length * 0.9)];
    const longest = withGaps ? Math.max(LEAST_GAP, 4 * this.step, 8 * habit) : Infinity;
    for (let index = intervals.length - 1; index >= 0; index--) {
      if (intervals[index] <= longest) continue;
      times.splice(index + 1, 0, times[index] + 1);
      values.splice(index + 1, 0, null);
    }
    return [times, values];
  }

  /** Keeps the lowest and the highest of each stretch, as the gateway does for the history. */
  #thin() {
    const { times, values } = this;
    this.step = Math.max(this.step, (times.at(-1) - times[0]) / STRETCHES);
    const stretches = new Map();
    for (const [index, time] of times.entries()) {
      const key = Math.floor(time / this.step);
      const [low, high] = stretches.get(key) ?? [index, index];
      stretches.set(key, [
        values[index] < values[low] ? index : low,
        values[index] >= values[high] ? index : high,
      ]);
    }
    const kept = new Set([...stretches.values(), times.length - 1].flat());
    this.times = times.filter((_, index) => kept.has(index));
    this.values = values.filter((_, index) => kept.has(index));
  }
}
