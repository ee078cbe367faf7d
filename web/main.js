import { showDevices } from './devices.js';
import { byId, setText } from './dom.js';
import { showEvents } from './events.js';
import { follow, post } from './gateway.js';
import { showHistory } from './history.js';
import { showLinks } from './links.js';
import './query.js';
import { chooseDefaults } from './selection.js';
import { showLost, showVerdict } from './verdict.js';

let lastHeard;
let isLocked = false;

function setLink(state, text) {
  const link = byId('link');
  link.classList.add('dot');
  link.dataset.tone = state === 'live' ? 'good' : 'plain';
  setText(link, text);
  document.body.classList.toggle('lost', state === 'lost');
  if (isLocked !== (state === 'locked')) byId('sign-in').hidden = isLocked;
  isLocked = state === 'locked';
  byId('verdict').hidden = state === 'locked';
  document.querySelector('main').hidden = state === 'locked' || lastHeard === undefined;
}

const connect = follow({
  update(update, first) {
    const { status } = update;
    lastHeard = Date.now();
    setLink('live', 'Live');
    setText(byId('gateway'), status.gateway);
    showVerdict(status);
    chooseDefaults(status);
    showDevices(status);
    showHistory(update, first);
    showEvents(update.events, first);
    showLinks(status);
  },
  lost() {
    setLink('lost', 'Reconnecting…');
    showLost(lastHeard);
  },
  locked() {
    setLink('locked', 'Locked');
    byId('token').focus();
  },
});

// A phone that is taken out again must not show this morning's verdict as live, even for a moment.
document.addEventListener('visibilitychange', () => {
  if (!document.hidden || lastHeard === undefined || isLocked) return;
  setLink('lost', 'Paused');
  showLost(lastHeard, 'Catching up…');
});

byId('sign-in').addEventListener('submit', async (event) => {
  event.preventDefault();
  // No token holds any other character, and a header could not carry it.
  const token = byId('token')
    .value.trim()
    .replace(/[^!-~]/g, ' ');
  try {
    await post('session', {}, { authorization: `Bearer ${token}` });
    event.target.reset();
    setText(byId('sign-in-error'), '');
    setText(byId('verdict-error'), '');
    event.target.hidden = !isLocked;
    connect();
  } catch (error) {
    setText(byId('sign-in-error'), error.status === 401 ? 'That is not the token.' : error.message);
  }
});
