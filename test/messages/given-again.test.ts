import { expect, test } from 'vitest';
import { alert, MINUTE, startDelivery } from '../support/delivery.js';
import { startUpstream } from '../support/upstream.js';

const notice = (kind, message?) => ({ rule: 'gateway', reason: 'blind', kind, device: 'fridge1', message });
const KINDS = [
  ['a blind notice', notice('fault', 'cannot watch'), notice('cleared')],
  ['an alert', alert('raised'), alert('cleared')],
];

async function phone(name = 'phone') {
  const ntfy = await startUpstream(() => [200, {}, '{"id":"abc"}']);
  const sink = { ntfy: `${ntfy.url}/cold` };
  const rig = startDelivery({ [name]: sink }, { real: true, url: 'http://gateway.example' });
  const tell = async (...events) => {
    const emitted = await rig.emit(...events);
    await rig.answered();
    return emitted;
  };
  const methods = () => ntfy.requests.map(({ method }) => method);
  return { ntfy, sink, rig, tell, methods };
}

test.each(KINDS)(
  'the link of %s still works when that is given again, but not for a later one',
  async (_, begins, ends) => {
    const { ntfy, rig, tell } = await phone();
    const [first] = await tell(begins);
    const code = JSON.parse(ntfy.bodies()[0]).actions[0].url.split('/').at(-1);
    const [second] = await tell(begins);
    await rig.restart();
    expect(rig.delivery.linked(code).episode.raised.id).toBe(second.id);
    expect(rig.delivery.episodes({ rule: first.rule, episode: first.id })).toHaveLength(1);
    await tell({ ...ends, kind: 'acknowledged', episode: first.id }, ends, begins);
    expect(rig.delivery.linked(code).episode).toBeUndefined();
  },
);

test.each(KINDS)(
  'the notification of %s stays until the one that replaces it is sent',
  async (_, begins, ends) => {
    const { rig, tell, methods } = await phone();
    await tell(begins);
    await tell(begins);
    expect(methods()).toEqual(['POST']);
    await rig.until(() => rig.status('phone').queued === 0);
    expect(methods()).toEqual(['POST', 'POST', 'PUT']);
    await tell(ends);
    expect(methods()).toEqual(['POST', 'POST', 'PUT', 'PUT']);
  },
);

test.each([
  ['off duty', (rig) => rig.pass(90 * MINUTE)],
  ['muted', (rig) => rig.delivery.mute({ rule: 'gateway' })],
])(
  'a sink that was told of a notice hears of its end, though it was %s when it came again',
  async (_, hinder) => {
    const rig = startDelivery({ day: { http: 'http://localhost/', during: '08:00-13:00' } });
    await rig.emit(notice('fault'));
    await hinder(rig);
    await rig.emit(notice('fault'));
    await rig.emit(notice('cleared'));
    expect(rig.told('day')).toEqual(['fault fridge1', 'cleared fridge1']);
  },
);

test('a renamed sink still withdraws its notifications', async () => {
  const { sink, rig, tell, methods } = await phone('old');
  await tell(alert('raised'));
  await rig.reload({ phone: sink });
  await tell(alert('cleared'));
  await rig.until(() => rig.status('phone').queued === 0);
  expect(methods()).toContain('PUT');
});
