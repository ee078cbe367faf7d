// The event log, newest first. Each row asks why its event fired.
import { byId, element, keyedList, setText } from './dom.js';
import { get } from './gateway.js';
import { showWhy } from './why.js';
import { eventSummary, eventTone, timeText } from './words.js';

const AT_FIRST = 8;
const MORE = 25;
/** An update holds no more events than this, so one that holds as many may have left some out. */
const FULL_UPDATE = 100;

let events = [];
let wanted = AT_FIRST;
/** Whether the gateway has events older than those here. */
let older = false;

function eventView(event) {
  const title = element('span.dot', `${event.rule} ${event.kind}`);
  const head = element('span.spread', title, element('span.quiet', timeText(event.time)));
  const button = element('button', head, element('span.quiet', eventSummary(event)));
  button.dataset.tone = eventTone(event);
  button.title = 'Why did this fire?';
  button.onclick = () => showWhy(event);
  return { node: element('li', button) };
}

const showList = keyedList(byId('events'), ({ id }) => id, eventView);

function draw(note = events.length === 0 ? 'Nothing has happened yet.' : '') {
  older ||= events.length > wanted;
  events = events.slice(0, wanted);
  showList(events);
  byId('older').hidden = !older;
  setText(byId('events-note'), note);
}

function merged(newer, earlier) {
  const known = new Set(earlier.map(({ id }) => id));
  return [...newer.filter(({ id }) => !known.has(id)), ...earlier];
}

/** Goes on from the oldest event here. Events that arrive meanwhile stay in front. */
async function fetchOlder() {
  try {
    const page = await get('events', events.length > 0 ? { before: events.at(-1).id } : {});
    [events, older] = [merged(events, page.events), page.more];
    draw();
  } catch (error) {
    draw(error.message);
  }
}

export function showEvents(arrived, first) {
  if (first || arrived.length >= FULL_UPDATE) events = [];
  events = merged([...arrived].reverse(), events);
  if (first) void fetchOlder();
  else if (arrived.length > 0) draw();
}

byId('older').onclick = () => {
  wanted += MORE;
  void fetchOlder();
};
