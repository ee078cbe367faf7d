// Values, times and events as people read them.

const UNITS = new Map([
  ['Cel', '°C'],
  ['[degF]', '°F'],
  ['deg', '°'],
  ['[ppm]', 'ppm'],
  ['[ppb]', 'ppb'],
  ['kW.h', 'kWh'],
  ['W.h', 'Wh'],
  ['dB{mW}', 'dBm'],
  ['[lb_av]', 'lb'],
  ['1', ''],
]);

/** From its UCUM code. */
export function unitText(unit = '') {
  const powers = { 2: '²', 3: '³' };
  return UNITS.get(unit) ?? unit.replace(/^u(?=[A-Za-z])/, 'µ').replace(/(?<=m)[23]\b/g, (n) => powers[n]);
}

const large = new Intl.NumberFormat(undefined, { maximumFractionDigits: 0 });
const small = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 4 });

export function valueText(value, unit) {
  if (typeof value === 'boolean') return value ? 'on' : 'off';
  if (typeof value !== 'number') return value;
  const size = Math.abs(value);
  const extreme = size >= 1e12 || (size > 0 && size < 1e-6);
  const digits = extreme ? value.toExponential(2) : (size >= 1000 ? large : small).format(value);
  return `${digits}\u00a0${unitText(unit)}`.trimEnd();
}

export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? '' : 's'}`;

function spanText(seconds) {
  if (seconds < 60) return `${Math.max(0, Math.floor(seconds))} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  return seconds < 48 * 3600 ? `${Math.floor(seconds / 3600)} h` : `${Math.floor(seconds / 86_400)} days`;
}

export const ageText = (seconds) => (seconds < 3 ? 'just now' : `${spanText(seconds)} ago`);

const formatter = (options) => new Intl.DateTimeFormat(undefined, { hourCycle: 'h23', ...options }).format;
export const dayText = formatter({ day: 'numeric', month: 'short' });
export const minuteText = formatter({ hour: '2-digit', minute: '2-digit' });
export const secondText = formatter({ hour: '2-digit', minute: '2-digit', second: '2-digit' });

/** In the browser's zone, with the day unless that is today. */
export function timeText(time) {
  const date = new Date(time);
  const today = date.toDateString() === new Date().toDateString();
  return today ? secondText(date) : `${dayText(date)}, ${secondText(date)}`;
}

export const dotted = (...parts) => parts.filter(Boolean).join(' · ');

export function eventText({ message, rdf, values = {}, reason }) {
  const pairs = Object.entries(values).map(([name, value]) => `${name} = ${valueText(value)}`);
  const said = message ?? rdf?.trim() ?? pairs.join(', ');
  return reason ? `${said} (${reason})`.trimStart() : said;
}

/** With its device, unless the text names that. */
export function eventSummary(event) {
  const { device } = event;
  const text = eventText(event);
  return device === undefined || text.includes(device) ? text : [device, text].filter(Boolean).join(': ');
}

export function eventTone({ kind, severity }) {
  if (kind === 'cleared') return 'good';
  if (kind === 'fault') return 'critical';
  return kind === 'raised' || kind === 'reminder' ? (severity ?? 'warning') : 'plain';
}
