// The plots, and the range of time that they show. It ends now and moves on, unless the user has gone back.
import { byId, element, keyedList, setText } from './dom.js';
import { get } from './gateway.js';
import { plotView } from './plot.js';
import { colourOf, onSelection, selected, seriesKey } from './selection.js';
import { Trace } from './trace.js';
import { timeText } from './words.js';

const MINUTE = 60_000;
const SPANS = new Map([
  ['10m', 10 * MINUTE],
  ['1h', 60 * MINUTE],
  ['24h', 24 * 60 * MINUTE],
  ['7d', 7 * 24 * 60 * MINUTE],
  ['30d', 30 * 24 * 60 * MINUTE],
  ['1y', 365 * 24 * 60 * MINUTE],
]);
const SHORTEST = 5000;

let span = SPANS.get('1h');
/** `undefined` follows the present. */
let end;
let status;
let traces = new Map();
let episodes = [];
let failure;
/** While the history is on its way: its controller, and the updates that must be applied after it. */
let loading;

const now = () => Date.parse(status.time);

function parameters() {
  const iso = (time) => new Date(time).toISOString();
  return [
    ['since', iso((end ?? now()) - span)],
    ...(end === undefined ? [] : [['until', iso(end)]]),
    ...selected().flatMap((series) => Object.entries(series)),
  ];
}

async function load() {
  if (!status) return;
  loading?.controller.abort();
  const own = (loading = { controller: new AbortController(), updates: [] });
  draw();
  try {
    const none = selected().length === 0 && { series: [], alerts: [] };
    const history = none || (await get('history', parameters(), own.controller.signal));
    if (own !== loading) return;
    traces = new Map(history.series.map((series) => [seriesKey(series), new Trace(series)]));
    [episodes, failure] = [history.alerts, undefined];
  } catch (error) {
    if (own !== loading) return;
    failure = error.message;
  }
  loading = undefined;
  own.updates.forEach(extend);
  draw();
}

function extend({ readings, events }) {
  for (const { kind, rule, device, time } of events) {
    const [at, same] = [
      Date.parse(time),
      episodes.filter((one) => one.rule === rule && one.device === device),
    ];
    if (kind === 'raised' && !same.some(({ from }) => from === at)) episodes.push({ rule, device, from: at });
    if (kind === 'cleared') for (const episode of same) if (episode.from <= at) episode.to ??= at;
  }
  if (end !== undefined) return;
  for (const [device, property, time, value] of readings)
    traces.get(seriesKey({ device, property }))?.add(time, value);
  for (const trace of traces.values()) trace.forgetBefore(now() - span);
  episodes = episodes.filter(({ to }) => !(to < now() - span));
}

/** One for each property and unit. */
function plots() {
  const groups = new Map();
  for (const { device, property } of selected()) {
    const entry = status.devices.find(({ name }) => name === device)?.properties[property] ?? {};
    const { value, unit, time } = entry;
    const isSwitch = typeof value === 'boolean';
    const key = JSON.stringify([property, unit, isSwitch]);
    if (!groups.has(key)) groups.set(key, { property, unit, isSwitch, series: [], lines: [] });
    const trace = traces.get(seriesKey({ device, property })) ?? new Trace();
    const isLive = end === undefined && time !== undefined && typeof value !== 'string';
    // A switch stays as it was last heard.
    const latest = isLive && { time: isSwitch ? now() : Date.parse(time), value: Number(value) };
    groups.get(key).series.push({ device, colourName: colourOf(device) });
    groups.get(key).lines.push(trace.line(latest, !isSwitch));
  }
  return [...groups.values()];
}

function show(newSpan, newEnd) {
  span = Math.max(SHORTEST, Math.round(newSpan));
  end = newEnd < now() ? Math.round(newEnd) : undefined;
  void load();
}

const showPlots = keyedList(
  byId('plots'),
  ({ property, unit, isSwitch, series }) => JSON.stringify([property, unit, isSwitch, series]),
  (plot) => plotView(plot, (since, until) => show(until - since, until)),
);

function draw() {
  const all = plots();
  const until = end ?? now();
  // A gateway that has only just begun to record fills the plot with what it has.
  const first = Math.min(
    until - MINUTE,
    ...all.flatMap(({ lines }) => lines.map(([times]) => times[0] ?? until)),
  );
  const since = end === undefined && first > until - span / 2 ? first : until - span;
  const within = episodes
    .filter(({ from, to = Infinity }) => from <= until && to >= since)
    .sort((a, b) => a.from - b.from);
  const of = (series) =>
    within.filter(({ device }) => !device || series.some((one) => one.device === device));
  showPlots(all.map((plot) => ({ ...plot, since, until, episodes: of(plot.series) })));

  for (const button of byId('spans').children)
    button.setAttribute('aria-pressed', SPANS.get(button.textContent) === span);
  byId('later').disabled = byId('now').disabled = end === undefined;
  byId('download').href = `api/v1/history.csv?${new URLSearchParams(parameters())}`;
  byId('plots').setAttribute('aria-busy', loading !== undefined);
  const range = end === undefined ? '' : `${timeText(since)} to ${timeText(until)}. `;
  setText(byId('plots-note'), failure ?? `${range}Choose a value above to plot it, or to take it away.`);
}

export function showHistory(update, first) {
  ({ status } = update);
  if (first || (failure && !loading)) return void load();
  if (loading) loading.updates.push(update);
  else extend(update);
  draw();
}

for (const [name, length] of SPANS)
  byId('spans').appendChild(element('button', name)).onclick = () => show(length, end);
byId('earlier').onclick = () => show(span, (end ?? now()) - span * 0.75);
byId('later').onclick = () => show(span, end + span * 0.75);
byId('now').onclick = () => show([...SPANS.values()].find((length) => length >= span) ?? span);
onSelection(load);
