// The top of the page: whether all is well, and if not, what is wrong.
import { byId, element, keyedList, setText } from './dom.js';
import { post } from './gateway.js';
import { showWhy } from './why.js';
import { ageText, counted, dotted, eventSummary, timeText } from './words.js';

const TONES = ['critical', 'warning', 'info'];
const MOST_LISTED = 50;
const MUTE_TIMES = [
  ['1 hour', 3_600_000],
  ['8 hours', 8 * 3_600_000],
  ['1 day', 24 * 3_600_000],
  ['Until unmuted', ''],
];

export const worstTone = (tones) => TONES.find((tone) => tones.includes(tone));

const covers = (mute, alert) => mute.rule === alert.rule && (mute.device ?? alert.device) === alert.device;
const muteText = ({ until }) => (until ? `muted until ${timeText(until)}` : 'muted');

function alertConcerns({ alerts, mutes, time }) {
  return alerts.map((alert) => {
    const mute = mutes.findLast((one) => covers(one, alert));
    const open = `raised ${ageText((Date.parse(time) - Date.parse(alert.time)) / 1000)}`;
    return {
      key: alert.id,
      tone: alert.severity ?? 'warning',
      text: eventSummary(alert) || alert.rule,
      detail: dotted(alert.rule, alert.severity, open, mute && muteText(mute)),
      alert,
      mute,
    };
  });
}

/** Gives one concern for each device, however many alerts are blind for it. */
function blindConcerns(blind) {
  const byDevice = new Map();
  for (const entry of blind) byDevice.set(entry.device, [...(byDevice.get(entry.device) ?? []), entry]);
  const distinct = (texts) => [...new Set(texts)];
  return Array.from(byDevice, ([device, entries]) => {
    const lacks = entries.flatMap(({ lacks }) => lacks);
    const rules = entries.map(({ rule }) => rule).join(', ');
    return {
      key: JSON.stringify(['blind', device]),
      tone: 'critical',
      text: `Cannot watch ${device ?? rules}: ${distinct(lacks.map(({ text }) => text)).join('; ')}`,
      detail: dotted(
        rules,
        `since ${timeText(entries[0].since)}`,
        distinct(lacks.map(({ advice }) => advice)).join(' '),
      ),
    };
  });
}

function faultConcerns({ sources, sinks, rules, blind, store, clock }) {
  const fault = (text, detail = '', tone = 'critical') => ({ key: text, tone, text, detail });
  return [
    !store.durable &&
      fault('The disk takes no writes, so a power cut would lose what happens now', store.cause),
    ...sources.map(({ name, state, error }) => state === 'down' && fault(`Source ${name} is down`, error)),
    ...blindConcerns(blind),
    ...sinks.map(({ name, up, error }) => !up && fault(`Cannot deliver to ${name}`, error, 'warning')),
    ...rules.map(
      ({ name, suspended }) => suspended && fault(`Rule ${name} is suspended`, 'Mend it, then reload.'),
    ),
    clock === 'unsynced' && fault('The clock is not synchronised', 'Times may be wrong.', 'info'),
  ].filter(Boolean);
}

/** A mute that outlasts its alert would hide the next one unseen. */
function idleMutes({ alerts, mutes }) {
  return mutes
    .filter((mute) => !alerts.some((alert) => covers(mute, alert)))
    .map((mute) => ({
      key: JSON.stringify([mute.rule, mute.device]),
      tone: 'plain',
      text: `${mute.rule} is ${muteText(mute)}`,
      detail: `For ${mute.device ?? 'every device'}, its events are logged and not sent.`,
      mute,
    }));
}

function act(route, body) {
  setText(byId('verdict-error'), '');
  post(route, body).catch((error) => {
    setText(byId('verdict-error'), error.message);
    // The page's token may only view, so it offers to take another.
    if (error.status === 403) byId('sign-in').hidden = false;
  });
}

function concernView({ alert }) {
  const [text, detail] = [element('p.dot'), element('p.quiet')];
  const why = element('button', 'Why?');
  const time = element('select', ...MUTE_TIMES.map(([name, value]) => new Option(name, value)));
  time.setAttribute('aria-label', 'How long to mute');
  const toggle = element('button');
  const muting = element('div.joined', toggle);
  const node = element('li', element('div.words', text, detail), element('div.row', alert && why, muting));
  let mute;
  why.onclick = () => showWhy(alert);
  toggle.onclick = () => {
    const { rule, device } = mute ?? alert;
    if (mute) act('unmute', { rule, device });
    else act('mute', { rule, device, duration: Number(time.value) || undefined });
  };
  return {
    node,
    update(concern) {
      ({ mute } = concern);
      node.dataset.tone = concern.tone;
      setText(text, concern.text);
      setText(detail, concern.detail);
      setText(toggle, mute ? 'Unmute' : 'Mute');
      muting.hidden = !alert && !mute;
      if (mute) time.remove();
      else if (!time.isConnected) muting.append(time);
    },
  };
}

const showConcerns = keyedList(byId('concerns'), ({ key }) => key, concernView);

function announce(tone, sign, headline, subline) {
  byId('verdict').dataset.tone = tone;
  setText(document.querySelector('.sign'), sign);
  setText(byId('headline'), headline);
  setText(byId('subline'), subline);
  document.title = `${headline} – ${byId('gateway').textContent}`;
}

export function showVerdict(status) {
  const { alerts, devices, rules } = status;
  const faults = faultConcerns(status);
  const rank = ({ tone }) => TONES.indexOf(tone);
  const concerns = [...alertConcerns(status), ...faults].sort((a, b) => rank(a) - rank(b));
  showConcerns([...concerns.slice(0, MOST_LISTED), ...idleMutes(status)]);

  const scope = dotted(counted(devices.length, 'device'), counted(rules.length, 'rule'));
  const serious = faults.filter(({ tone }) => tone !== 'info').length;
  if (alerts.length + serious > 0) {
    const parts = [
      alerts.length && counted(alerts.length, 'open alert'),
      serious && counted(serious, 'fault'),
    ];
    const more = concerns.length > MOST_LISTED && `the first ${MOST_LISTED} are listed`;
    const tone = worstTone(concerns.map(({ tone }) => tone));
    announce(tone, '!', parts.filter(Boolean).join(' and '), dotted(scope, more));
  } else if (rules.length === 0) announce('plain', '–', 'No alerts are set', scope);
  else announce('good', '✓', 'All is well', dotted('No open alerts', scope));
}

export function showLost(lastHeard, headline = 'The gateway does not answer') {
  const subline = lastHeard ? `What you see is from ${timeText(lastHeard)}.` : 'This page keeps trying.';
  announce(document.hidden ? 'plain' : 'critical', '?', headline, subline);
}
