// "Why did this fire?": what `retegate explain` tells of an event.
import { byId, element, table } from './dom.js';
import { get } from './gateway.js';
import { dotted, eventText, timeText, valueText } from './words.js';

const dialog = byId('why');
let asked;

const section = (title, ...content) => [element('h3', title), ...content];

function reasons({ event, readings, spans, facts, rule }) {
  const rows = readings.map(({ device = '', property = '', value, unit, time }) => [
    device,
    property,
    valueText(value, unit),
    time ? timeText(time) : '',
  ]);
  const columns = ['Device', 'Property', 'Value', rows.some((row) => row[3]) ? 'Time' : ''];
  const figures = spans.filter(({ value }) => value !== undefined).map(({ text, value }) => [text, value]);
  const values = [...Object.entries(event.values ?? {}), ...figures].map(([name, value]) => [
    name,
    valueText(value),
  ]);
  const state = rule?.devices.find(({ device }) => device === event.device);
  const folded = (title, text) => element('details', element('summary.quiet', title), element('pre', text));
  return [
    values.length > 0 && section('Values at that moment', table(['Name', 'Value'], values)),
    rows.length > 0 && section('Readings that it rests on', table(columns, rows)),
    state && section('Now', element('p', state.text)),
    rule && section('Rule', element('p', rule.name, ' ', element('span.quiet', rule.at))),
    facts.length > 0 && folded('Facts that it rests on', facts.join('\n')),
    rule && folded('The rule in SPARQL', rule.sparql),
  ];
}

export async function showWhy(event) {
  const show = (...content) =>
    byId('why-body').replaceChildren(
      element('p', eventText(event)),
      element('p.quiet', dotted(`${event.rule} ${event.kind}`, event.device, timeText(event.time))),
      ...content.flat(2).filter(Boolean),
    );
  asked = event;
  show();
  dialog.showModal();
  const content = await get('explain', { subject: event.id }).then(reasons, (error) =>
    element('p.error', error.message),
  );
  if (asked === event) show(content);
}

dialog.addEventListener('click', ({ target, clientX: x, clientY: y }) => {
  const { left, right, top, bottom } = dialog.getBoundingClientRect();
  if (target === dialog && (x < left || x > right || y < top || y > bottom)) dialog.close();
});
