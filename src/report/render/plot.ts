/** One series as SVG. Each column is drawn from its least to its greatest reading, so that no peak is lost. */
import { DAY } from '../../model/duration.js';
import { dateOf, startOf } from '../../rdf/calendar.js';
import { PLOT_COLUMNS, type Plot, type Report, type SeriesReport } from '../report.js';
import { nameOf, valueText } from './content.js';
import { markup, type Markup } from './markup.js';
import { localTime } from './times.js';

const [LEFT, TOP, HEIGHT, WIDTH] = [48, 14, 150, PLOT_COLUMNS];
const BOTTOM = TOP + HEIGHT;
const HOUR = 3_600_000;
const MOST_LABELS = 11;

const rounded = (coordinate: number) => Math.round(coordinate * 10) / 10;

/** Round values that enclose these two. */
function valueTicks(least: number, greatest: number): number[] {
  const rough = Math.max(greatest / 7 - least / 7, Math.abs(greatest) * 1e-9) || 1;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step =
    least === greatest ? Math.max(1, power) : [1, 2, 5, 10].find((one) => one * power >= rough)! * power;
  const [first, last] = [Math.ceil(least / step) - 1, Math.floor(greatest / step) + 1];
  return Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step);
}

function timeTicks(from: number, until: number, zone: string): { time: number; label: string }[] {
  const length = until - from;
  const ticks = [];
  if (length <= 2 * DAY) {
    const steps = [1 / 60, 1 / 12, 1 / 4, 1, 3, 6].map((hours) => hours * HOUR);
    const step = steps.find((one) => length / one <= MOST_LABELS)!;
    const midnight = startOf('day', from, zone);
    for (let time = midnight + Math.ceil((from - midnight) / step) * step; time < until; time += step)
      ticks.push({ time, label: localTime(new Date(time).toISOString(), zone).slice(11, 16) });
    return ticks;
  }
  const [unit, size] = length <= 100 * DAY ? (['day', DAY] as const) : (['month', 30 * DAY] as const);
  const step = Math.ceil(length / size / MOST_LABELS);
  for (let time = startOf(unit, from - 1, zone, 1); time < until; time = startOf(unit, time, zone, step))
    ticks.push({
      time,
      label: unit === 'day' ? dateOf(time, zone).slice(5) : dateOf(time, zone).slice(0, 7),
    });
  return ticks;
}

/** Gives nothing for a series that has no numbers. */
export function plotOf(series: SeriesReport, { least, greatest }: Plot, report: Report): Markup | undefined {
  if (series.min === null) return undefined;
  const [from, until] = [Date.parse(report.from), Date.parse(report.until)];
  const limits = [series.range?.min, series.range?.max].filter((limit) => typeof limit === 'number');
  const ticks = valueTicks(Math.min(series.min, ...limits), Math.max(series.max!, ...limits));
  const x = (time: number) => rounded(LEFT + ((time - from) / (until - from)) * WIDTH);
  const y = (value: number) => rounded(BOTTOM - ((value - ticks[0]!) / (ticks.at(-1)! - ticks[0]!)) * HEIGHT);
  const across = (stretch: { from: string; until: string | null }) => {
    const end = stretch.until === null ? Math.min(until, Date.parse(report.made)) : Date.parse(stretch.until);
    const start = x(Date.parse(stretch.from));
    return { start, width: Math.max(1.5, rounded(x(end) - start)) };
  };
  const bars = (stretches: readonly { from: string; until: string | null }[], top: number, height: number) =>
    [
      ...new Set(
        stretches.map(across).map(({ start, width }) => `M${start} ${top}h${width}v${height}h-${width}z`),
      ),
    ].join('');

  const gaps = series.gaps.map(across);
  let [curve, previous, gap] = ['', -Infinity, 0];
  for (const [column, low] of least.entries()) {
    if (low === Infinity) continue;
    const at = LEFT + column + 0.5;
    while (gap < gaps.length && gaps[gap]!.start + gaps[gap]!.width <= previous + 0.5) gap++;
    const isBroken = curve === '' || (gaps[gap]?.start ?? Infinity) < at;
    curve += `${isBroken ? 'M' : 'L'}${at} ${y(low)}V${y(greatest[column]!)}`;
    previous = at;
  }

  return markup`<svg viewBox="0 0 ${LEFT + WIDTH + 16} ${BOTTOM + 20}" role="img" aria-label="Plot of ${nameOf(series)}">
${ticks.map(
  (tick) => markup`<path class="grid" d="M${LEFT} ${y(tick)}h${WIDTH}"/>
<text x="${LEFT - 5}" y="${y(tick) + 3}" text-anchor="end">${valueText(tick)}</text>`,
)}
${timeTicks(from, until, report.timezone).map(
  ({ time, label }) => markup`<path class="grid" d="M${x(time)} ${TOP}v${HEIGHT + 4}"/>
<text x="${x(time)}" y="${BOTTOM + 15}" text-anchor="middle">${label}</text>`,
)}
<path class="gap" d="${bars(series.gaps, TOP, HEIGHT)}"/>
<path class="excursion" d="${bars(series.excursions, TOP - 9, 7)}"/>
${limits.map((limit) => markup`<path class="limit" d="M${LEFT} ${y(limit)}h${WIDTH}"/>`)}
<path class="curve" d="${curve}"/>
</svg>`;
}
