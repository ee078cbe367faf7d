// Each device with its last values and their age. A value that can be plotted is the button that plots it.
import { byId, element, keyedList, setText } from './dom.js';
import { colourOf, isSelected, onSelection, toggle } from './selection.js';
import { worstTone } from './verdict.js';
import { ageText, counted, dotted, valueText } from './words.js';

const MOST_SHOWN = 48;
const FILTER_FROM = 10;
/** A value this much older than its device's newest shows its own age. */
const LAGGING = 60;

const filter = byId('device-filter');
let status;

function valueView({ device, property, value }) {
  const plottable = typeof value !== 'string';
  const [name, shown] = [element('span.name'), element('span.value')];
  const node = element(plottable ? 'button' : 'div', name, shown);
  if (plottable) node.onclick = () => toggle({ device, property });
  return {
    node,
    update({ value, unit, age, deviceAge, expired, retained, failing }) {
      const note = retained
        ? 'age unknown'
        : expired
          ? 'expired'
          : (failing || age > deviceAge + LAGGING) && ageText(age);
      setText(name, dotted(property.replaceAll('_', ' '), note, failing && 'failing'));
      setText(shown, valueText(value, unit));
      node.classList.toggle('old', Boolean(retained || expired || failing));
      if (!plottable) return;
      node.setAttribute('aria-pressed', isSelected({ device, property }));
      node.style.setProperty('--series', `var(${colourOf(device)})`);
    },
  };
}

function deviceView({ name }) {
  const [age, alerting, faults] = [element('span.quiet'), element('p.alerting'), element('p.quiet')];
  const values = element('div.values');
  const node = element('li.card', element('div.spread', element('h3', name), age), alerting, values, faults);
  const showValues = keyedList(values, ({ property, value }) => `${typeof value} ${property}`, valueView);
  return {
    node,
    update({ age: deviceAge, properties, rejects, lastReject, alerts }) {
      node.dataset.tone = worstTone(alerts.map(({ severity = 'warning' }) => severity)) ?? 'plain';
      setText(age, deviceAge === undefined ? 'not heard yet' : ageText(deviceAge));
      setText(alerting, alerts.map(({ rule }) => rule).join(', '));
      setText(faults, rejects > 0 ? `${rejects.toLocaleString()} rejected` : '');
      faults.title = lastReject ?? '';
      const names = Object.keys(properties).sort();
      showValues(names.map((property) => ({ ...properties[property], device: name, property, deviceAge })));
    },
  };
}

const showList = keyedList(byId('devices'), ({ name }) => name, deviceView);

export function showDevices(latest = status) {
  status = latest;
  const alertsOf = new Map();
  const blind = status.blind.map(({ rule, device }) => ({
    rule: `${rule} is blind`,
    device,
    severity: 'critical',
  }));
  for (const alert of [...status.alerts, ...blind])
    alertsOf.set(alert.device, [...(alertsOf.get(alert.device) ?? []), alert]);
  const sought = filter.value.trim().toLowerCase();
  const found = status.devices.filter(({ name }) => name.toLowerCase().includes(sought));
  // Cards keep their places, unless that would leave a device in alert out of sight.
  if (found.length > MOST_SHOWN) found.sort((a, b) => alertsOf.has(b.name) - alertsOf.has(a.name));
  showList(
    found.slice(0, MOST_SHOWN).map((device) => ({ ...device, alerts: alertsOf.get(device.name) ?? [] })),
  );
  filter.hidden = status.devices.length < FILTER_FROM && sought === '';

  let note = '';
  if (found.length > MOST_SHOWN)
    note = `And ${counted(found.length - MOST_SHOWN, 'other')}: find them by name.`;
  else if (found.length === 0) note = sought ? 'No device has that name.' : 'No device has been heard yet.';
  setText(byId('devices-note'), note);
}

filter.addEventListener('input', () => showDevices());
onSelection(() => status && showDevices());
