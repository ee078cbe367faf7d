import { describe, expect, it } from 'vitest';
import { storedDelivery } from '../../src/delivery/stored.js';
import { stateOf } from '../../src/sinks/states.js';
import { StoreReader } from '../../src/store/reader.js';
import { alert, MINUTE, startDelivery } from '../support/delivery.js';
import { NOON } from '../support/store.js';

const http = 'http://127.0.0.1/unused';
const relay = { serial: 'board', rules: ['warm'], states: { raised: 'R1\n', cleared: 'R0\n' } };
const fault = (rule = 'gateway') => ({ rule, kind: 'fault' });

function stepClock(rig, by) {
  const from = rig.clock.now();
  rig.clock.step(from + by);
  rig.delivery.step(from, from + by);
}

describe('a sink takes', () => {
  it('the events of its rules and kinds, and readings only if it asks', async () => {
    const rig = startDelivery({
      all: { http },
      some: { http, rules: ['wa*'], kinds: ['raised'] },
      faults: { http, rules: 'gateway', readings: true },
    });
    await rig.emit(
      alert('raised'),
      alert('cleared'),
      alert('raised', 'door', 'open'),
      fault(),
      fault('runaway'),
    );
    await rig.forward({ device: 'bench', property: 'light', value: 3 });
    expect(rig.told('all')).toEqual(['raised fridge1', 'cleared fridge1', 'raised door', 'fault', 'fault']);
    expect(rig.told('some')).toEqual(['raised fridge1']);
    expect(rig.told('faults')).toEqual(['fault', 'fault', 'reading bench']);
  });

  it('no fault as a command, not even one of its own rule, unless it says so', async () => {
    const lamp = { mqtt: 'embedded', body: 'OFF' };
    const rig = startDelivery({
      lamp: { ...lamp, rules: ['*'] },
      buzzer: { ...lamp, rules: ['gateway'] },
      relay: { ...relay, rules: ['*'] },
    });
    await rig.emit();
    await rig.emit(fault('warm'), fault(), { rule: 'gateway', kind: 'cleared' });
    expect(rig.told('lamp')).toEqual([]);
    expect(rig.told('buzzer')).toEqual(['fault', 'fault', 'cleared']);
    expect(rig.told('relay')).toEqual(['cleared']);
  });
});

describe('`after`', () => {
  const sinks = { phone: { http, after: '30m' } };

  it('passes only the alerts that stay open that long, and faults at once', async () => {
    const rig = startDelivery(sinks);
    const [raised] = await rig.emit(alert('raised'), alert('raised', 'fridge2'), fault());
    await rig.pass(29 * MINUTE);
    await rig.emit(alert('reminder'), alert('cleared', 'fridge2'));
    expect(rig.told('phone')).toEqual(['fault']);
    await rig.pass(MINUTE);
    await rig.emit(alert('reminder'), alert('cleared'), alert('raised'));
    expect(rig.told('phone')).toEqual(['fault', 'raised fridge1', 'reminder fridge1', 'cleared fridge1']);
    expect(rig.sent('phone')[1]).toEqual(raised);
  });

  it('keeps its deadline through a restart, a reload and steps of the clock, and fires once', async () => {
    const rig = startDelivery(sinks);
    await rig.emit(alert('raised'));
    await rig.restart({ after: 10 * MINUTE });
    await rig.reload({ ...sinks, other: { http } });
    stepClock(rig, 360 * MINUTE);
    await rig.pass(10 * MINUTE);
    stepClock(rig, -60 * MINUTE);
    await rig.pass(9 * MINUTE);
    expect(rig.told('phone')).toEqual([]);
    await rig.pass(MINUTE);
    await rig.restart({ after: 60 * MINUTE });
    expect(rig.told('phone')).toEqual(['raised fridge1']);
  });

  it('orders what fell due during a stop by its own time', async () => {
    const rig = startDelivery(sinks);
    await rig.emit(alert('raised', 'early'), alert('raised', 'late'), alert('raised', 'open'));
    const clearedAt = (device, minutes) => ({
      ...alert('cleared', device),
      time: new Date(NOON + minutes * MINUTE).toISOString(),
    });
    await rig.restart({ after: 60 * MINUTE, overdue: [clearedAt('early', 20), clearedAt('late', 40)] });
    expect(rig.told('phone')).toEqual(['raised late', 'raised open', 'cleared late']);
  });

  it('is not counted against `expire`', async () => {
    const rig = startDelivery({ phone: { http, after: '30m', expire: '1m' } });
    await rig.emit(alert('raised'));
    await rig.pass(30 * MINUTE);
    expect(rig.told('phone')).toEqual(['raised fridge1']);
  });
});

describe('a mute', () => {
  it('outlasts a restart, shows in the status, and at its end sends what is still open', async () => {
    const rig = startDelivery({ up: { http } });
    rig.delivery.mute({ rule: 'warm', duration: 120 * MINUTE });
    await rig.emit(alert('raised'), alert('raised', 'fridge2'), alert('raised', 'door', 'open'));
    await rig.restart({ after: 60 * MINUTE });
    await rig.emit(alert('cleared', 'fridge2'));
    const { alerts, unacknowledged, mutes } = rig.delivery.status();
    expect(mutes).toEqual([{ rule: 'warm', until: NOON + 120 * MINUTE }]);
    expect(alerts.map(({ device, muted }) => `${device} ${muted}`).sort()).toEqual([
      'door false',
      'fridge1 true',
    ]);
    const reader = StoreReader.open(rig.folder);
    expect(storedDelivery(reader, {}, 0)).toEqual({
      alerts,
      notices: [],
      unacknowledged,
      mutes,
      aside: {},
      queued: {},
      removedSinks: [],
    });
    reader.close();
    expect(rig.told('up')).toEqual(['raised door']);
    await rig.pass(60 * MINUTE);
    expect(rig.told('up')).toEqual(['raised door', 'raised fridge1']);
    expect(rig.delivery.status().mutes).toEqual([]);
  });

  it('of one device leaves the others, and stands when a mute of all runs out', async () => {
    const rig = startDelivery({ up: { http } });
    rig.delivery.mute({ rule: 'warm', device: 'fridge1' });
    await rig.emit(alert('raised'), alert('match', 'fridge2'));
    rig.delivery.mute({ rule: 'warm', duration: MINUTE });
    expect(() => rig.delivery.unmute({ rule: 'warm', device: 'fridge2' })).toThrow(/muted for every device/);
    await rig.pass(2 * MINUTE);
    expect(rig.told('up')).toEqual(['match fridge2']);
    expect(rig.delivery.unmute({ rule: 'warm' })).toEqual([{ rule: 'warm', device: 'fridge1' }]);
    await rig.emit();
    expect(rig.told('up')).toEqual(['match fridge2', 'raised fridge1']);
  });

  it("can name one gateway's device, whose alert is not that of its namesake elsewhere", async () => {
    const rig = startDelivery({ up: { http } });
    const at = (gateway, kind) => ({ ...alert(kind), gateway });
    rig.delivery.mute({ rule: 'warm', device: 'shed/fridge1' });
    await rig.emit(at('shed', 'raised'), at('barn', 'raised'), at('barn', 'cleared'));
    rig.delivery.unmute({ rule: 'warm', device: 'shed/fridge1' });
    await rig.emit();
    expect(rig.sent('up').map(({ gateway, kind }) => `${gateway} ${kind}`)).toEqual([
      'barn raised',
      'barn cleared',
      'shed raised',
    ]);
  });

  it('lets `cleared` through to just the sinks that were sent the `raised`, across a restart', async () => {
    const rig = startDelivery({ up: { http }, late: { http, after: '10m' } });
    await rig.emit(alert('raised', 'before'));
    rig.delivery.mute({ rule: 'warm' });
    await rig.emit(alert('raised', 'during'), alert('reminder', 'before'));
    await rig.pass(11 * MINUTE);
    await rig.restart();
    await rig.emit(alert('cleared', 'before'), alert('cleared', 'during'));
    expect([rig.told('up'), rig.told('late')]).toEqual([['raised before', 'cleared before'], []]);
  });

  it('lets `cleared` through for an alert that was sent between two mutes', async () => {
    const rig = startDelivery({ up: { http } });
    rig.delivery.mute({ rule: 'warm', duration: MINUTE });
    await rig.emit(alert('raised'));
    await rig.pass(MINUTE);
    rig.delivery.mute({ rule: 'warm' });
    await rig.emit(alert('cleared'));
    expect(rig.told('up')).toEqual(['raised fridge1', 'cleared fridge1']);
  });

  it('neither hastens nor loses an escalation', async () => {
    const rig = startDelivery({ soon: { http, after: '10m' }, late: { http, after: '30m' } });
    rig.delivery.mute({ rule: 'warm', duration: 20 * MINUTE });
    await rig.emit(alert('raised'));
    await rig.pass(19 * MINUTE);
    expect(rig.told('soon')).toEqual([]);
    await rig.pass(2 * MINUTE);
    expect([rig.told('soon'), rig.told('late')]).toEqual([['raised fridge1'], []]);
    await rig.pass(10 * MINUTE);
    expect([rig.told('soon'), rig.told('late')]).toEqual([['raised fridge1'], ['raised fridge1']]);
  });
});

describe('`states`', () => {
  const kinds = (rig) => rig.sent('relay').map(({ kind }) => kind);

  it('sends at the start, on a change and at each `resend`', async () => {
    const rig = startDelivery({ relay: { ...relay, resend: '30s' } });
    await rig.emit();
    await rig.emit(alert('raised'));
    await rig.emit(alert('reminder'));
    await rig.pass(MINUTE);
    await rig.restart();
    expect(kinds(rig)).toEqual(['cleared', 'raised', 'raised', 'raised', 'raised']);
  });

  it('sends no backlog after an outage', async () => {
    const rig = startDelivery({ relay });
    rig.down = true;
    for (const kind of ['raised', 'cleared', 'raised', 'cleared', 'raised']) await rig.emit(alert(kind));
    rig.down = false;
    await rig.pass(MINUTE);
    expect(kinds(rig)).toEqual(['raised']);
  });

  it('keeps one relay raised while any of its alerts is open', async () => {
    const rig = startDelivery({ relay });
    await rig.emit();
    for (const event of [alert('raised', 'a'), alert('raised', 'b'), alert('cleared', 'a')])
      await rig.emit(event);
    expect(kinds(rig)).toEqual(['cleared', 'raised']);
    await rig.emit(alert('cleared', 'b'));
    expect(kinds(rig)).toEqual(['cleared', 'raised', 'cleared']);
  });

  it('follows each target that its templates name, and remembers the cleared ones', async () => {
    const tags = { a: { room: 'hall' }, b: { room: 'hall' }, c: { room: 'lab' } };
    const lamps = { mqtt: 'embedded', topic: 'lamps/{room}', rules: ['warm'], states: relay.states };
    const rig = startDelivery({ lamps }, { tags });
    await rig.emit(alert('raised', 'a'), alert('raised', 'b'), alert('raised', 'c'));
    await rig.emit(alert('cleared', 'a'), alert('cleared', 'c'));
    expect(rig.told('lamps')).toEqual(['raised a', 'raised c', 'cleared c']);
    await rig.restart();
    expect(rig.told('lamps').slice(3).sort()).toEqual(['cleared c', 'raised b']);
  });

  it('follows its alert through a mute, with or without `after`', async () => {
    const rig = startDelivery({ relay, siren: { ...relay, after: '1m' } });
    await rig.emit(alert('raised'));
    rig.delivery.mute({ rule: 'warm' });
    await rig.emit(alert('cleared'));
    await rig.restart();
    await rig.emit(alert('raised'));
    await rig.pass(MINUTE);
    expect(rig.told('siren').at(-1)).toBe('raised fridge1');
    rig.delivery.unmute({ rule: 'warm' });
    await rig.emit();
    expect(kinds(rig)).toEqual(['raised', 'cleared', 'cleared', 'raised']);
  });

  describe('with `stopped`', () => {
    const stopping = { ...relay, states: { ...relay.states, stopped: 'R0\n' } };
    const shown = (rig, sink = 'relay') => rig.sent(sink).map(stateOf);

    it('sends that at a stop and nothing after it, and the true state at the next start', async () => {
      const rig = startDelivery({ relay: { ...stopping, resend: '30s' }, plain: relay });
      await rig.emit(alert('raised'));
      await rig.delivery.sendStopped();
      await rig.emit(alert('cleared'), alert('raised'));
      await rig.restart();
      expect(shown(rig)).toEqual(['raised', 'stopped', 'raised']);
      expect(shown(rig, 'plain')).not.toContain('stopped');
    });

    it('does not hold up the stop for a sink that is down, and says so', async () => {
      const rig = startDelivery({ relay: stopping });
      await rig.emit();
      rig.down = true;
      await Promise.all([rig.delivery.sendStopped(), rig.pass(3000)]);
      expect(rig.warnings.at(-1).message).toMatch(/`stopped` state could not be sent/);
    });

    it('sends that when the sink is removed, but not when it is renamed', async () => {
      const rig = startDelivery({ relay: stopping });
      await rig.emit(alert('raised'));
      await rig.reload({ heater: stopping });
      await rig.reload({});
      expect([shown(rig), shown(rig, 'heater')]).toEqual([['raised'], ['raised']]);
      expect([shown(rig, 'relay (old targets)'), shown(rig, 'heater (old targets)')]).toEqual([
        [],
        ['stopped'],
      ]);
    });
  });

  it('is sent no state before its commit, not even by a reload', async () => {
    const rig = startDelivery({ relay });
    await rig.emit();
    const time = new Date(NOON).toISOString();
    rig.delivery.route({ id: 'raise', time, gateway: 'local', ...alert('raised') });
    // The commit that the reload asks for comes only once this test yields.
    const reloaded = rig.reload({ relay });
    expect(kinds(rig)).toEqual(['cleared']);
    await reloaded;
    expect(kinds(rig)).toEqual(['cleared', 'raised']);
  });

  it('takes up an alert that was open before the sink was added, and lets go when it is edited out', async () => {
    const rig = startDelivery({});
    await rig.emit(alert('raised'));
    await rig.reload({ relay });
    await rig.reload({ relay: { ...relay, rules: ['other'] } });
    expect(kinds(rig)).toEqual(['raised', 'cleared']);
  });
});

describe('`every`', () => {
  const sinks = { up: { http, readings: true, every: '5m' } };
  const light = (value, more) => ({ device: 'bench', property: 'light', value, ...more });
  const forwarded = (rig) =>
    rig.sent('up').map(({ time, property, value }) => [time.slice(11, 16), property, value]);

  it("forwards each period's mean, or its last value if none is a number, across a restart", async () => {
    const rig = startDelivery(sinks);
    await rig.pass(MINUTE);
    await rig.forward(light(4.1), light(true, { property: 'door' }));
    await rig.restart({ after: MINUTE });
    await rig.forward(light(4.3), light(false, { property: 'door' }));
    await rig.pass(2 * MINUTE);
    expect(forwarded(rig)).toEqual([]);
    await rig.pass(MINUTE);
    await rig.forward(light(9));
    await rig.pass(20 * MINUTE);
    expect(forwarded(rig).sort()).toEqual([
      ['12:00', 'door', false],
      ['12:00', 'light', 4.2],
      ['12:05', 'light', 9],
    ]);
  });

  it('gives one reading a period from a device whose clock is behind', async () => {
    const rig = startDelivery(sinks);
    await rig.pass(2 * MINUTE);
    for (let minute = 0; minute < 11; minute++) {
      await rig.forward(light(minute, { time: NOON + minute * MINUTE }));
      await rig.pass(MINUTE, 2);
    }
    expect(forwarded(rig)).toEqual([
      ['12:00', 'light', 2],
      ['12:05', 'light', 7],
    ]);
  });
});

describe('`expire`', () => {
  const sinks = { lamps: { mqtt: 'embedded', body: 'OFF', rules: ['warm'], expire: '1m' } };

  async function queuedDuringOutage(synchronised = true) {
    const rig = startDelivery(sinks);
    Object.assign(rig, { down: true, synchronised });
    await rig.emit(alert('raised'));
    return rig;
  }

  it('drops and counts a command that could not be sent in time, and sends a later one', async () => {
    const rig = await queuedDuringOutage();
    await rig.pass(50_000);
    await rig.emit(alert('raised', 'fridge2'));
    await rig.pass(11_000);
    rig.down = false;
    await rig.pass(30_000);
    expect(rig.told('lamps')).toEqual(['raised fridge2']);
    expect(rig.status('lamps')).toMatchObject({ expired: 1, delivered: 1, queued: 0 });
  });

  it.each([
    ['a quick restart, whatever the wall clock', { then: false, now: false, after: 5000 }, 1],
    ['a slow restart', { then: true, now: true, after: MINUTE }, 0],
    ['a quick reboot with a good clock', { then: true, now: true, after: 5000, reboot: true }, 1],
    ['a slow reboot', { then: true, now: true, after: MINUTE, reboot: true }, 0],
    ['a reboot with the clock not yet set', { then: true, now: false, after: 5000, reboot: true }, 0],
    ['a reboot, if the clock was not set before', { then: false, now: true, after: 5000, reboot: true }, 0],
  ])('sends only what it knows to be fresh after %s', async (_, { then, now, ...restart }, sent) => {
    const rig = await queuedDuringOutage(then);
    const restarted = rig.restart(restart);
    Object.assign(rig, { down: false, synchronised: now });
    await restarted;
    expect([rig.sent('lamps').length, rig.status('lamps').expired]).toEqual([sent, 1 - sent]);
  });

  it('is neither hastened nor delayed by a step of the clock', async () => {
    const rig = await queuedDuringOutage();
    stepClock(rig, 360 * MINUTE);
    rig.down = false;
    await rig.pass(2000);
    expect(rig.told('lamps')).toEqual(['raised fridge1']);
  });

  it('runs out on time after a step back', async () => {
    const rig = await queuedDuringOutage();
    await rig.pass(40_000);
    stepClock(rig, -39_000);
    await rig.pass(20_000);
    rig.down = false;
    await rig.pass(MINUTE);
    expect([rig.told('lamps'), rig.status('lamps').expired]).toEqual([[], 1]);
  });
});

describe('a failing disk', () => {
  it('stops no sink, and open alerts and mutes are stored once it is well', async () => {
    let full = false;
    const disk = () => {
      if (full) throw Object.assign(new Error('full'), { code: 'SQLITE_FULL' });
    };
    const rig = startDelivery({ up: { http } }, { store: { disk } });
    full = true;
    rig.delivery.mute({ rule: 'other' });
    await rig.emit(alert('raised'));
    expect(rig.told('up')).toEqual(['raised fridge1', 'fault']);
    full = false;
    await rig.pass(2000);
    await rig.emit();
    await rig.emit();
    await rig.restart();
    expect(rig.told('up')).toEqual(['raised fridge1', 'fault', 'cleared']);
    expect(rig.delivery.status()).toMatchObject({
      alerts: [{ device: 'fridge1' }],
      mutes: [{ rule: 'other' }],
    });
  });
});

describe('`states.blind`', () => {
  const shown = (rig) => rig.sent('relay').map(stateOf);
  async function setBlind(rig, device, why) {
    rig.delivery.setBlind('warm', device, why);
    await rig.emit();
  }

  it('stands through a restart and `resend`, and then gives way to the true state', async () => {
    const rig = startDelivery({ relay: { ...relay, resend: '1m' } });
    await rig.emit(alert('raised'));
    await setBlind(rig, 'fridge1', 'temperature has expired');
    await rig.pass(MINUTE);
    await rig.restart();
    await rig.emit();
    await setBlind(rig, 'fridge1', undefined);
    expect(shown(rig).slice(-5)).toEqual(['raised', 'blind', 'blind', 'blind', 'raised']);
  });

  it('gives way to another open alert on the same target', async () => {
    const rig = startDelivery({ relay });
    await rig.emit(alert('raised', 'fridge2'));
    await setBlind(rig, 'fridge1', 'limit has no value');
    await rig.emit(alert('cleared', 'fridge2'));
    await setBlind(rig, 'fridge1', undefined);
    expect(shown(rig).slice(-3)).toEqual(['raised', 'blind', 'cleared']);
  });

  const siren = { ...relay, states: { ...relay.states, acknowledged: 'FLASH\n', blind: 'R1\n' } };
  const notice = (kind) => ({ rule: 'gateway', kind, reason: 'blind', device: 'fridge1' });

  it('is not hidden by an acknowledged alert, and is silenced by acknowledging its own notice', async () => {
    const rig = startDelivery({ relay: siren });
    await rig.emit(alert('raised', 'fridge2'), alert('acknowledged', 'fridge2'));
    await setBlind(rig, 'fridge1', 'limit has no value');
    await rig.emit(notice('fault'));
    await rig.emit(notice('acknowledged'));
    expect(shown(rig).slice(-3)).toEqual(['acknowledged', 'blind', 'acknowledged']);
  });

  it('does not switch off what an acknowledged alert needs, where it has no text of its own', async () => {
    const rig = startDelivery({ relay: { ...siren, states: { ...siren.states, blind: undefined } } });
    await rig.emit(alert('raised', 'fridge2'), alert('acknowledged', 'fridge2'));
    await setBlind(rig, 'fridge1', 'limit has no value');
    await rig.emit(notice('fault'), notice('acknowledged'));
    expect(shown(rig).at(-1)).toBe('acknowledged');
    await rig.emit(alert('cleared', 'fridge2'));
    expect(shown(rig).at(-1)).toBe('blind');
  });
});

describe('what a person did', () => {
  const actions = [
    ...['acknowledged', 'muted', 'unmuted'].map((kind) => alert(kind)),
    { kind: 'set', device: 'fridge1' },
    ...['defined', 'deleted'].map((kind) => ({ kind, rule: 'warm' })),
  ];

  it('goes only to sinks that send it as JSON, to an address that it can fill, or that name its kind', async () => {
    const mqtt = 'embedded';
    const rig = startDelivery({
      json: { http },
      fleet: { nats: 'nats://127.0.0.1', fleet: 'farms' },
      topics: { mqtt, topic: '{rule}/{device}' },
      named: { mqtt, body: 'x', rules: '*', kinds: ['set', 'deleted'] },
      text: { http, body: '{message}' },
      lamp: { mqtt, body: 'ON', rules: ['*', 'gateway'] },
      rdf: { http, format: 'trig' },
      relay: { ...relay, rules: '*' },
    });
    await rig.emit(alert('raised'), ...actions);
    const kinds = (sink) => rig.sent(sink).map(({ kind }) => kind);
    for (const sink of ['json', 'fleet'])
      expect(kinds(sink)).toEqual(['raised', ...actions.map(({ kind }) => kind)]);
    expect(kinds('topics')).toEqual(['raised', 'acknowledged', 'muted', 'unmuted']);
    expect(kinds('named')).toEqual(['set', 'deleted']);
    for (const sink of ['text', 'lamp', 'rdf']) expect(kinds(sink), sink).toEqual(['raised']);
    expect(kinds('relay').filter((kind) => kind !== 'cleared')).toEqual(['raised']);
  });

  it("is not sent round a fleet if it answers that fleet's own result", async () => {
    const rig = startDelivery({ up: { nats: 'nats://127.0.0.1', fleet: 'farms' } });
    await rig.emit({ ...alert('raised'), id: 'farms-a1-0-7-0' }, alert('acknowledged'));
    expect(rig.told('up')).toEqual([]);
  });
});
