import { userInfo } from 'node:os';
import { expect, onTestFinished, test, vi } from 'vitest';
import { byOption } from '../../src/cli/command.js';
import { muteRequests } from '../../src/requests/mute.js';
import { serve } from '../support/server.js';

async function warmFridge() {
  const served = await serve({ server: { update: true }, alerts: { warm: { when: 't > 8' } } });
  await served.post('{"t":9}', 'in?device=fridge2&key=1');
  return served;
}

test('a change with a parameter or a field that it does not take is refused, and changes nothing', async () => {
  const served = await warmFridge();
  const before = served.eventIds();
  for (const [route, body, type = 'application/json'] of [
    ['POST /alerts/warm/mute?device=fridge1&for=1m', ''],
    ['POST /alerts/warm/ack?device=fridge1', ''],
    ['POST /alerts/warm/unmute?device=fridge1', ''],
    ['POST /api/v1/mute?device=fridge1', '{"rule":"warm"}'],
    ['POST /api/v1/mute', '{"rule":"warm","devcie":"fridge1"}'],
    ['PUT /devices/fridge2/tags/limit?for=1m', '9'],
    ['DELETE /devices/fridge2/tags/limit?for=1m', ''],
    ['PUT /rules/cold?for=1m', '{"when":"t < 2"}'],
    ['DELETE /rules/cold?dry', ''],
    ['POST /ack/code?note=x', ''],
    ['POST /sparql?graph=urn:g', 'CLEAR DEFAULT', 'application/sparql-update'],
  ]) {
    const { status, text } = await served.send(route, { 'Content-Type': type }, body);
    expect([route, status, text]).toEqual([route, 400, expect.stringMatching(/no parameter|devcie/)]);
  }
  expect(served.eventIds()).toEqual(before);
  expect(served.daemon.gateway.delivery.status().alerts).toMatchObject([
    { device: 'fridge2', muted: false, acknowledged: undefined },
  ]);
});

test('a mute of an unknown device has a warning, and such mutes are bounded', async () => {
  const served = await warmFridge();
  const mute = async (device) =>
    JSON.parse((await served.send('POST /alerts/warm/mute', {}, JSON.stringify({ device }))).text);
  expect((await mute('frige2')).warning).toBe('no device is named "frige2"; did you mean "fridge2"?');
  const requests = muteRequests(served.daemon.gateway);
  await Promise.all(Array.from({ length: 999 }, (_, n) => requests.mute({ rule: 'warm', device: `d${n}` })));
  expect((await mute('other')).error).toMatch(/^1000 mutes are for unknown devices/);
  expect(await mute('fridge2')).toEqual({ rule: 'warm', device: 'fridge2' });
});

test('a command says who gave it even where no variable does', () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const name of ['USER', 'SUDO_USER']) vi.stubEnv(name, undefined);
  expect(byOption().defaultValue).toBe(userInfo().username);
});

test('status warns of a setting that hides a property', async () => {
  const served = await serve({ devices: { a: {} }, alerts: { smoke: { when: 'smoke' } } });
  await served.send('PUT /devices/a/tags/smoke', {}, 'false');
  await served.post('{"smoke":true}', 'in/a');
  expect(JSON.parse((await served.send('GET /api/v1/status')).text).warnings).toEqual([
    expect.stringContaining('"smoke" is both a tag and a property of "a"'),
  ]);
});
