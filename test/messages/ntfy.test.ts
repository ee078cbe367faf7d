import { describe, expect, test } from 'vitest';
import { alert, MINUTE, startDelivery } from '../support/delivery.js';
import { startUpstream } from '../support/upstream.js';
import { hasNtfy, startNtfy } from './receivers.js';

const phone = (ntfy, more) => startDelivery({ phone: { ntfy, ...more } }, { real: true });
async function tell(rig, ...events) {
  await rig.emit(...events);
  await rig.answered();
}

describe.skipIf(!hasNtfy)('through an ntfy server', () => {
  test('title and priority follow the event, and a notification is withdrawn at its clear, after a restart', async () => {
    const ntfy = await startNtfy();
    const rig = phone(`${ntfy.url}/cold`, { group: false });
    await tell(rig, { ...alert('raised', 'Kühlraum ≥1'), severity: 'critical', message: 'at 9 °C' });
    await rig.restart();
    await tell(rig, alert('cleared', 'Kühlraum ≥1'));
    const [raised, ...later] = await ntfy.received('cold', 3);
    expect(raised).toMatchObject({
      title: 'Critical: warm (Kühlraum ≥1)',
      priority: 5,
      message: 'at 9 °C\nTue 10 Mar 12:00 UTC',
    });
    expect(raised.actions).toBeUndefined();
    expect(later).toMatchObject([
      { event: 'message', title: 'Cleared: warm (Kühlraum ≥1)', priority: 2 },
      { event: 'message_clear', sequence_id: raised.sequence_id },
    ]);
  });

  test("a group's notification is withdrawn when the last of its alerts clears, without waiting for `group`", async () => {
    const ntfy = await startNtfy();
    const rig = phone(`${ntfy.url}/cold`);
    await tell(rig, alert('raised', 'a'), alert('raised', 'b'));
    await tell(rig, alert('cleared', 'a'));
    const [group] = await ntfy.received('cold', 1);
    await tell(rig, alert('cleared', 'b'));
    expect((await ntfy.sent('cold'))[1]).toMatchObject({
      event: 'message_clear',
      sequence_id: group.sequence_id,
    });
  });

  test('a reminder takes the place of the notification before it', async () => {
    const ntfy = await startNtfy();
    const rig = phone(`${ntfy.url}/cold`);
    await tell(rig, alert('raised'));
    await rig.pass(2 * MINUTE);
    await tell(rig, alert('reminder'));
    const [raised, ...later] = await ntfy.received('cold', 3);
    expect(later).toMatchObject([
      { title: 'Still open: warm (fridge1)' },
      { event: 'message_clear', sequence_id: raised.sequence_id },
    ]);
  });

  test('long texts are cut to what the server takes', async () => {
    const ntfy = await startNtfy();
    const rig = phone(`${ntfy.url}/cold`);
    const long = (device) => ({ ...alert('raised', device), message: '"é'.repeat(3000) });
    await tell(rig, long('"'.repeat(500)));
    await rig.pass(MINUTE);
    await tell(rig, ...Array.from({ length: 200 }, (_, index) => long(`fridge${index}`)));
    const [one, many] = await ntfy.received('cold', 2);
    expect(one.message).toMatch(/…\nTue 10 Mar 12:00 UTC$/);
    expect([many.title, many.attachment]).toEqual([expect.stringMatching(/^200 open/), undefined]);
  });

  test('a protected topic takes a token or a password, and keeps out a sink with neither', async () => {
    const token = 'tk_abcdefghijklmnopqrstuvwxyz012';
    const ntfy = await startNtfy(
      {
        'auth-file': 'users.db',
        'auth-default-access': 'deny-all',
        'auth-users': ['gateway:$2a$10$aUWxvnNL4DTHxBhkQFSoy.CcTm2.QtpLyVGPzr3Pwad.HiIdYvzMa:admin'],
        'auth-tokens': [`gateway:${token}`],
      },
      { authorization: `Bearer ${token}` },
    );
    const logins = { token: { token }, password: { username: 'gateway', password: 'sesame' }, none: {} };
    const sinks = Object.entries(logins).map(([name, login]) => [
      name,
      { ntfy: `${ntfy.url}/${name}`, ...login },
    ]);
    const rig = startDelivery(Object.fromEntries(sinks), { real: true });
    await tell(rig, alert('raised'));
    await ntfy.received('token', 1);
    await ntfy.received('password', 1);
    expect(rig.status('none')).toMatchObject({ queued: 1, error: expect.stringContaining('HTTP 403') });
  });
});

test('a server that cannot withdraw is noted, and holds nothing up', async () => {
  const old = await startUpstream(({ method }) => (method === 'PUT' ? 404 : [200, {}, '{"id":"abc"}']));
  const rig = phone(`${old.url}/under/cold`, { group: false });
  await tell(rig, alert('raised'));
  await tell(rig, alert('cleared'));
  expect(old.requests.map(({ url }) => url)).toEqual([
    '/under/',
    '/under/',
    expect.stringMatching(/^\/under\/cold\/\w+\/clear$/),
  ]);
  expect(rig.status('phone')).toMatchObject({
    up: true,
    delivered: 2,
    limited: expect.stringContaining('ntfy 2.16'),
  });
});

test("a 200 from some other web server does not count as a phone's message", async () => {
  const portal = await startUpstream(() => [200, {}, '<h1>Welcome, guest</h1>']);
  const rig = phone(`${portal.url}/cold`);
  await tell(rig, alert('raised'));
  expect(rig.status('phone')).toMatchObject({
    queued: 1,
    error: expect.stringContaining('not from an ntfy server'),
  });
});
