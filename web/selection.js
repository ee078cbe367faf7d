// Which series are plotted. The browser remembers a choice; until there is one, the page makes its own.

const STORED = `retegate plots ${location.pathname}`;
const MOST_SERIES = 32;
const COLOURS = 8;
const DEFAULTS = { properties: 3, devices: 4 };

export const seriesKey = ({ device, property }) => JSON.stringify([device, property]);

const listeners = [];
let chosen = remembered();
let ownChoice = chosen !== undefined;
chosen ??= [];

function remembered() {
  try {
    return JSON.parse(localStorage.getItem(STORED))?.slice(0, MOST_SERIES);
  } catch {
    return undefined;
  }
}

export const selected = () => chosen;
export const onSelection = (listener) => listeners.push(listener);
export const isSelected = (series) => chosen.some((one) => seriesKey(one) === seriesKey(series));

/** A device has one colour in every plot. */
export function colourOf(device) {
  const index = [...new Set(chosen.map((series) => series.device))].indexOf(device);
  return `--series-${Math.max(0, index) % COLOURS}`;
}

function select(series) {
  if (JSON.stringify(series) === JSON.stringify(chosen)) return;
  chosen = series;
  for (const listener of listeners) listener();
}

export function toggle(series) {
  const others = chosen.filter((one) => seriesKey(one) !== seriesKey(series));
  ownChoice = true;
  select(others.length < chosen.length ? others : [...chosen, series].slice(-MOST_SERIES));
  try {
    localStorage.setItem(STORED, JSON.stringify(chosen));
  } catch {
    // Where storage is forbidden, the choice lasts until the page is left.
  }
}

/** Adds to what is shown and never replaces it, so that plots stay where they are. What is in alert goes first. */
export function chooseDefaults({ devices, alerts }) {
  // A device may be gone, and with it the button that would take its plot away.
  const names = new Set(devices.map(({ name }) => name));
  const present = chosen.filter(({ device }) => names.has(device));
  if (ownChoice) return select(present);
  const inAlert = alerts.flatMap(({ device, values = {} }) =>
    Object.keys(values).map((property) => seriesKey({ device, property })),
  );
  const urgent = new Set(inAlert);
  const numeric = devices.flatMap(({ name: device, properties }) =>
    Object.keys(properties)
      .filter((property) => typeof properties[property].value === 'number')
      .map((property) => ({ device, property })),
  );
  const byProperty = new Map();
  for (const series of [...present, ...numeric.filter((one) => urgent.has(seriesKey(one))), ...numeric]) {
    const { device, property } = series;
    if (!byProperty.has(property) && byProperty.size < DEFAULTS.properties)
      byProperty.set(property, new Map());
    if (byProperty.get(property)?.size < DEFAULTS.devices) byProperty.get(property).set(device, series);
  }
  select([...byProperty.values()].flatMap((series) => [...series.values()]));
}
