// Where messages come from, and what waits to go out.
import { byId, element, keyedList, setText } from './dom.js';
import { ageText, counted, dotted } from './words.js';

const some = (count, what) => count > 0 && `${count.toLocaleString()} ${what}`;

function sourceRow({ name, transport, state, error, received = 0, rejected, lastMessage, reasons }, now) {
  const [reason] = reasons.filter(({ heading }) => heading === 'rejected').sort((a, b) => b.count - a.count);
  return {
    key: `source ${name}`,
    name,
    tone: { up: 'good', down: 'critical' }[state] ?? 'plain',
    state: dotted(`${transport} source`, state !== 'up' && state),
    counts: dotted(
      counted(received, 'message'),
      some(rejected, 'rejected'),
      lastMessage && ageText((now - Date.parse(lastMessage)) / 1000),
    ),
    trouble: error ?? (reason ? `Rejected: ${reason.detail}` : ''),
  };
}

function sinkRow(sink) {
  const {
    name,
    transport,
    up,
    error,
    lastFailure,
    limited,
    queued,
    delivered,
    dropped,
    expired,
    refused,
    aside,
  } = sink;
  const lastTry = lastFailure && `Its last try failed: ${lastFailure.cause}`;
  return {
    key: `sink ${name}`,
    name,
    tone: up ? 'good' : 'warning',
    state: dotted(`${transport} sink`, !up && 'failing'),
    counts: dotted(
      some(queued, 'waiting') || 'Nothing waiting',
      some(delivered, 'delivered'),
      some(dropped, 'dropped'),
      some(expired, 'expired'),
      some(refused, 'refused'),
      some(aside, 'set aside'),
    ),
    trouble: error ?? lastTry ?? (limited ? `It ${limited}` : ''),
  };
}

function linkView({ name }) {
  const parts = { state: element('span.quiet'), counts: element('p.quiet'), trouble: element('p.quiet') };
  const head = element('div.spread', element('span.dot', name), parts.state);
  const node = element('li', head, parts.counts, parts.trouble);
  return {
    node,
    update(row) {
      node.dataset.tone = row.tone;
      for (const [part, target] of Object.entries(parts)) setText(target, row[part]);
    },
  };
}

const showList = keyedList(byId('links'), ({ key }) => key, linkView);

export function showLinks({ sources, sinks, time }) {
  showList([...sources.map((source) => sourceRow(source, Date.parse(time))), ...sinks.map(sinkRow)]);
}
