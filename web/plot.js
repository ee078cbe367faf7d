// One plot: a property, for one or several devices, with the times of their alerts shaded.
import { element, setText } from './dom.js';
import { dayText, minuteText, secondText, timeText, unitText, valueText } from './words.js';

const FONT = '11px Inter, system-ui, sans-serif';
const SECONDS = [1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800];
const HOURS = [1, 2, 3, 6, 12, 24, 48, 96];
const TIME_STEPS = [...SECONDS.map((count) => count * 1000), ...HOURS.map((count) => count * 3_600_000)];
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);
const darkness = matchMedia('(prefers-color-scheme: dark)');

function timeLabels(_plot, times, _axis, _space, step) {
  const isMidnight = (time) => minuteText(time) === minuteText(new Date(2000, 0));
  return times.map((time) => (step < 60_000 ? secondText : isMidnight(time) ? dayText : minuteText)(time));
}

/** With as many digits as tell the labels apart. */
function numberLabels(_plot, values, _axis, _space, step) {
  const digits = Math.min(8, Math.max(0, Math.ceil(-Math.log10(step)) + 1));
  return values.map((value) =>
    Math.abs(value) >= 1e7
      ? value.toExponential(2)
      : value.toLocaleString([], { maximumFractionDigits: digits }),
  );
}

/** A plot with no readings keeps its axis, and so stays in line with the others. */
const valueRange = (_plot, least, most) => (least === null ? [0, 1] : uPlot.rangeNum(least, most, 0.1, true));

function shadeAlerts({ ctx, bbox, valToPos }, episodes) {
  const scale = uPlot.pxRatio;
  const [left, right] = [bbox.left, bbox.left + bbox.width];
  const place = (time) => Math.min(right, Math.max(left, valToPos(time, 'x', true)));
  let free = left;
  ctx.save();
  Object.assign(ctx, { font: FONT.replace('11', 11 * scale), textAlign: 'left', textBaseline: 'bottom' });
  for (const { rule, from, to } of episodes) {
    const [start, end] = [place(from), to === undefined ? right : place(to)];
    ctx.fillStyle = colour('--band');
    ctx.fillRect(start, bbox.top, Math.max(end - start, scale), bbox.height);
    ctx.fillStyle = colour('--warning');
    ctx.fillRect(start, bbox.top, Math.max(end - start, 2 * scale), 2 * scale);
    const { width } = ctx.measureText(rule);
    const at = Math.min(start, right - width);
    if (at < free) continue;
    ctx.fillText(rule, at, bbox.top - 2 * scale);
    free = at + width + 8 * scale;
  }
  ctx.restore();
}

/** `zoom` is given the range that was dragged over. The view is made for these series, and shows no others. */
export function plotView({ property, unit, isSwitch, series }, zoom) {
  const name = property.replaceAll('_', ' ');
  const moment = element('span.quiet');
  const legend = series.map(() => element('span.quiet.dot'));
  for (const [index, { colourName }] of series.entries())
    legend[index].style.setProperty('--tone', `var(${colourName})`);
  const title = element('h3', name, ' ', element('span.quiet', unitText(unit)), ' ', moment);
  const area = element('div');
  area.setAttribute('role', 'img');
  const node = element('figure.card', element('figcaption', title, element('div.legend', ...legend)), area);
  const text = (value) => valueText(isSwitch ? Boolean(value) : value);
  let shown = { lines: [], episodes: [], since: 0, until: 1 };

  /** The values at the cursor, else the newest. */
  function showLegend({ cursor: { idx }, data }) {
    const at = data[0][idx];
    setText(moment, at === undefined ? '' : timeText(at));
    for (const [index, [times, values]] of shown.lines.entries()) {
      const value = values[times.findLastIndex((time) => time <= (at ?? Infinity))] ?? undefined;
      setText(legend[index], `${series[index].device} ${value === undefined ? '–' : text(value)}`);
    }
  }

  const axis = { font: FONT, stroke: () => colour('--quiet'), ticks: { show: false } };
  const grid = { stroke: () => colour('--line'), width: 1 };
  const switchAxis = { splits: () => [0, 1], values: () => ['off', 'on'] };
  const height = isSwitch ? 96 : 176;
  const options = {
    width: 300,
    height,
    ms: 1,
    padding: [20, 26, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { setScale: false }, sync: { key: 'history' }, bind: { dblclick: () => null } },
    scales: {
      x: { range: () => [shown.since, shown.until] },
      y: { range: isSwitch ? [-0.1, 1.1] : valueRange },
    },
    axes: [
      { ...axis, grid: { show: false }, size: 30, space: 72, incrs: TIME_STEPS, values: timeLabels },
      { ...axis, grid, size: 60, space: 28, values: numberLabels, ...(isSwitch && switchAxis) },
    ],
    series: [
      {},
      ...series.map(({ colourName }, index) => ({
        stroke: () => colour(colourName),
        width: 1.5,
        points: { show: () => shown.lines[index]?.[0].length < 40, size: 4, fill: () => colour(colourName) },
        ...(isSwitch && { paths: uPlot.paths.stepped({ align: 1 }) }),
      })),
    ],
    hooks: {
      drawAxes: [(plot) => shadeAlerts(plot, shown.episodes)],
      setCursor: [showLegend],
      setSelect: [
        (plot) => {
          const { left, width } = plot.select;
          plot.setSelect({ width: 0, height: 0 }, false);
          if (width > 8) zoom(plot.posToVal(left, 'x'), plot.posToVal(left + width, 'x'));
        },
      ],
    },
  };
  const plot = new uPlot(options, [[], ...series.map(() => [])], area);
  const resizing = new ResizeObserver(
    () => area.clientWidth && plot.setSize({ width: area.clientWidth, height }),
  );
  resizing.observe(area);
  const repaint = () => plot.redraw();
  darkness.addEventListener('change', repaint);

  function describe() {
    const parts = shown.lines.map(([, values], index) => {
      const known = values.filter((value) => value !== null);
      const range = `from ${text(Math.min(...known))} to ${text(Math.max(...known))}`;
      return `${series[index].device} ${known.length > 0 ? range : 'has no readings'}`;
    });
    const rules = [...new Set(shown.episodes.map(({ rule }) => rule))];
    return `Plot of ${name}: ${parts.join('; ')}.${rules.length > 0 ? ` Alerts: ${rules.join(', ')}.` : ''}`;
  }

  return {
    node,
    update(latest) {
      shown = latest;
      plot.setData(uPlot.join(shown.lines));
      showLegend(plot);
      area.setAttribute('aria-label', describe());
    },
    remove() {
      resizing.disconnect();
      darkness.removeEventListener('change', repaint);
      plot.destroy();
    },
  };
}
