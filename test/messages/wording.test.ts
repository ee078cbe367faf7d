/** What a person reads, from the real rules and notices. */
import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { sinkOptions } from '../../src/sinks/checks.js';
import { textOf } from '../../src/sinks/payload.js';
import { MESSAGE } from '../../src/sinks/messages/message.js';
import { expandBody, asText, sinkScope } from '../../src/sinks/template.js';
import { HOUR, MINUTE, NOON, site, startGateway } from '../support/gateway.js';

async function pharmacy(alerts, more = {}) {
  const messages = [];
  const openSink = async (options, context) => ({
    send: async ([event]) =>
      void messages.push(`${event[MESSAGE].title}\n${textOf(event, options, context)}`),
    close: async () => {},
  });
  const config = {
    timezone: 'Europe/Berlin',
    sources: { site: { ...site, properties: { temperature: { unit: 'Cel' } } } },
    sinks: { phone: { ntfy: 'http://127.0.0.1:1/cold' } },
    alerts,
    ...more,
  };
  const rig = await startGateway(config, {}, openSink);
  rig.wait = async (time) => {
    for (let waited = 0; waited < time; waited += 5000) {
      rig.clock.pass(5000);
      await setImmediate();
    }
  };
  return { rig, messages };
}

test('with no template, a message has the device, the value with its unit, the limit and the local time', async () => {
  const { rig, messages } = await pharmacy(
    { warm: { when: 'temperature > 8', for: '90s' } },
    { gateway: 'pharmacy' },
  );
  rig.send('fridge1/temperature', 9.1);
  await rig.wait(3 * MINUTE);
  rig.clock.pass(9617);
  rig.send('fridge1/temperature', 5);
  await rig.wait(MINUTE);
  expect(messages).toEqual([
    '[pharmacy] Warning: warm (fridge1)\nwarm raised for fridge1: temperature = 9.1 °C\nCondition: temperature > 8 for 1 min 30 s\nTue 10 Mar 13:01 CET',
    '[pharmacy] Cleared: warm (fridge1)\nwarm cleared for fridge1 after 3 min 10 s: temperature = 5 °C\nTue 10 Mar 13:03 CET',
  ]);
});

test("an alert's own message is followed by the values that it leaves out", async () => {
  const { rig, messages } = await pharmacy(
    { warm: { when: 'temperature > limit', message: '{device} is at {temperature} °C' } },
    { devices: { fridge1: { tags: { limit: 8 } } } },
  );
  rig.send('fridge1/temperature', 18);
  await rig.wait(MINUTE);
  expect(messages[0].split('\n')[1]).toBe('fridge1 is at 18 °C (limit = 8)');
});

test('a blind alert and a gap reach a phone by default, with local times', async () => {
  const { rig, messages } = await pharmacy({ warm: { when: 'temperature > 8' } });
  rig.send('fridge1/temperature', 'nan');
  await rig.wait(10 * MINUTE);
  rig.crash(NOON + 3 * HOUR);
  await rig.wait(MINUTE);
  expect(messages).toEqual([
    expect.stringMatching(
      /^Cannot watch fridge1\nalert "warm" cannot watch fridge1: temperature gives no usable/,
    ),
    expect.stringMatching(
      /^The gateway was off\nthe gateway was off for 2 h 5\d min, from Tue 10 Mar 13:\d\d until Tue 10 Mar 16:00, /,
    ),
  ]);
});

test('a missed alarm reaches a phone by default, with local times', async () => {
  const { rig, messages } = await pharmacy(
    { warm: { when: 'temperature > 8' } },
    { sources: { site: { ...site, topics: ['{device}'] } } },
  );
  for (const [hours, temperature] of [
    [0, 5],
    [5, 5],
    [4, 12],
    [3, 5],
  ])
    rig.send('fridge1', JSON.stringify({ time: new Date(NOON - hours * HOUR).toISOString(), temperature }));
  await rig.wait(3 * MINUTE);
  expect(messages).toEqual([
    expect.stringMatching(
      /^Missed alarm: warm \(fridge1\)\n.* from Tue 10 Mar 09:00 until Tue 10 Mar 10:00\./,
    ),
  ]);
});

test("a template formats a time in the gateway's zone, and leaves the braces of JSON alone", () => {
  const event = { time: '2026-07-04T22:05:09.000Z', values: { from: '2026-01-01T00:00:00.000Z', level: 3 } };
  const scope = sinkScope(event, { tags: () => undefined, zone: () => 'Europe/Berlin' });
  const fill = (body) => expandBody(body, scope, asText).text;
  expect(fill('{time:%a %e %b, %H:%M:%S %Z} {time:%d.%m.%Y %I%p} {from:%F %T}{level:%H}')).toBe(
    'Sun 5 Jul, 00:05:09 CEST 05.07.2026 12AM 2026-01-01 01:00:00',
  );
  expect(fill({ at: '{time:%H:%M}' })).toBe('{"at":"00:05"}');
  expect(fill('set {level:3}')).toBe('set {level:3}');
});

const mail = { smtp: 'smtps://mail.example.org', from: 'a@example.org', to: 'b@example.org' };
const chat = { http: 'https://example.org/', group: '1m' };
test.each([
  [{ ...mail, smtp: 'mail.example.org' }, 'expected a URL such as smtps://'],
  [{ ...mail, smtp: 'smtp://me:pw@mail.example.org?ignoreTLS=true' }, 'expected a URL such as smtps://'],
  [{ ...mail, to: undefined }, 'needs `to`'],
  [{ ...mail, to: 'a@example.org b@example.org' }, 'expected an address'],
  [{ ...mail, to: '{owner}@example.org' }, 'expected an address'],
  [{ ...mail, password: 'x' }, 'needs a `username`'],
  [{ ...mail, expire: '30s' }, 'while they wait for `group`'],
  [{ ...mail, subject: '{time:%q}' }, '%q is no code for a time'],
  [{ ntfy: 'https://ntfy.sh' }, 'must end in a topic'],
  [{ ntfy: 'https://ntfy.sh/a', body: { message: 'a' } }, 'expected text'],
  [chat, 'a `body` that holds {text}'],
  [{ ...chat, body: { device: '{device}' } }, 'a `body` that holds {text}'],
  [{ ...chat, http: 'https://example.org/{device}', body: '{text}' }, 'cannot depend on {device}'],
  [{ mqtt: 'embedded', rules: 'dark', body: 'ON', group: '1m' }, 'a `body` that holds {text}'],
])('%j is refused', (sink, reason) => {
  expect(sinkOptions.safeParse(sink).error?.issues[0].message).toContain(reason);
});
