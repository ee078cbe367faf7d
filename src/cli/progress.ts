import type { HistoryRange, StoredReading } from '../store/commit.js';
import type { StoreReader } from '../store/reader.js';

const WIDTH = 30;
const REDRAW_AFTER = 100;

/** A bar on stderr, if that is a terminal, once the work has lasted long enough to need one. */
export class ProgressBar {
  readonly #total: number;
  readonly #done: number[] = [];
  #drawnAt = performance.now();
  #visible = false;

  constructor(total = 1) {
    this.#total = total;
  }

  /** Gives the function by which one part of the work says how much of it is done. */
  part(): ((done: number) => void) | undefined {
    if (!process.stderr.isTTY || this.#total === 0) return undefined;
    const index = this.#done.push(0) - 1;
    return (done) => {
      this.#done[index] = done;
      if (performance.now() - this.#drawnAt >= REDRAW_AFTER) this.#draw();
    };
  }

  /** Gives the stored readings of a range, and counts how far their times have got as the whole of the work. */
  history(
    reader: StoreReader,
    range: HistoryRange,
    readings = reader.history(range),
  ): Iterable<StoredReading> {
    const report = this.part();
    if (!report) return readings;
    const { since = -Infinity, until = Infinity, device, property } = range;
    let [first, last] = [Infinity, -Infinity];
    for (const series of reader.series())
      if (device?.(series.device) !== false && property?.(series.property) !== false)
        [first, last] = [Math.min(first, series.first), Math.max(last, series.last)];
    const [from, length] = [Math.max(first, since), Math.min(last, until) - Math.max(first, since)];
    return followed(readings, (time) => report(((time - from) / (length || 1)) * this.#total));
  }

  /** Call it before anything else is written to the terminal. */
  clear(): void {
    if (this.#visible) process.stderr.write('\r\x1b[K');
    this.#visible = false;
  }

  #draw(): void {
    const share = Math.max(0, Math.min(1, this.#done.reduce((sum, done) => sum + done) / this.#total));
    process.stderr.write(
      `\r[${'#'.repeat(Math.round(share * WIDTH)).padEnd(WIDTH, '.')}] ${Math.floor(share * 100)}%`,
    );
    this.#drawnAt = performance.now();
    this.#visible = true;
  }
}

/** Tells `reached` the latest time so far, since a late reading must not move the bar back. */
function* followed(readings: Iterable<StoredReading>, reached: (time: number) => void) {
  let latest = -Infinity;
  for (const reading of readings) {
    reached((latest = Math.max(latest, reading.time)));
    yield reading;
  }
}
