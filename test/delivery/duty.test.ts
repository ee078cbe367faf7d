import { describe, expect, it } from 'vitest';
import { loadSetup } from '../../src/daemon/setup.js';
import { stateOf } from '../../src/sinks/states.js';
import { folderWith } from '../support/daemon.js';
import { alert, MINUTE, startDelivery } from '../support/delivery.js';

// Each test begins at noon, in UTC.
const HOUR = 60 * MINUTE;
const http = 'http://127.0.0.1/unused';
const siren = { serial: 'board', rules: ['warm'], states: { raised: 'R1\n', cleared: 'R0\n', blind: 'B\n' } };
const of = (severity, ...rest) => ({ ...alert(...rest), severity });
const fault = (kind, more) => ({ rule: 'gateway', kind, ...more });
const blind = (kind, device) => fault(kind, { reason: 'blind', device });

describe('`severity` and `devices`', () => {
  it('take one severity as the least, a list as it stands, and none as a warning', async () => {
    const rig = startDelivery({ least: { http, severity: 'warning' }, just: { http, severity: ['info'] } });
    await rig.emit(...['info', 'warning', 'critical'].map((level) => of(level, 'raised', level)));
    await rig.emit(alert('match', 'plain'), alert('acknowledged', 'info'), of('info', 'cleared', 'info'));
    expect(rig.told('least')).toEqual(['raised warning', 'raised critical', 'match plain']);
    expect(rig.told('just')).toEqual(['raised info', 'acknowledged info', 'cleared info']);
  });

  it('select events and readings by name, by full name and by tags', async () => {
    const rig = startDelivery(
      {
        named: { http, devices: ['fridge?', 'shop/oven'], readings: true },
        tagged: { http, devices: { floor: '2' } },
      },
      { tags: { oven: { Floor: 2 } } },
    );
    await rig.emit(alert('raised'), alert('raised', 'oven'), { rule: 'all-dark', kind: 'raised' });
    await rig.emit({ ...alert('match', 'oven'), gateway: 'shop' });
    await rig.forward(...['oven', 'fridge2'].map((device) => ({ device, property: 'heat', value: 1 })));
    expect(rig.told('named')).toEqual(['raised fridge1', 'match oven', 'reading fridge2']);
    expect(rig.told('tagged')).toEqual(['raised oven', 'match oven']);
  });

  it('leave out no fault for lacking either', async () => {
    const rig = startDelivery({ phone: { http, severity: 'critical', devices: 'fridge*' } });
    await rig.emit(fault('fault'), fault('cleared'), { rule: 'runaway', kind: 'fault' });
    await rig.emit(blind('fault', 'oven'), blind('fault', 'fridge1'), blind('cleared', 'fridge1'));
    expect(rig.told('phone')).toEqual(['fault', 'cleared', 'fault', 'fault fridge1', 'cleared fridge1']);
  });

  it('send an end to just those that were told of the beginning, whatever has changed since', async () => {
    const tags = { fridge1: { ward: 'a' } };
    const rig = startDelivery(
      { a: { http, devices: { ward: 'a' } }, b: { http, devices: { ward: 'b' } } },
      { tags },
    );
    await rig.emit(alert('raised'));
    tags.fridge1.ward = 'b';
    await rig.restart();
    await rig.emit(alert('cleared'));
    expect([rig.told('a'), rig.told('b')]).toEqual([['raised fridge1', 'cleared fridge1'], []]);
  });

  it('take up an open alert that becomes more severe', async () => {
    const rig = startDelivery({ phone: { http, severity: 'critical' } });
    await rig.emit(of('info', 'raised'), of('critical', 'reminder'), of('info', 'cleared'));
    expect(rig.told('phone')).toEqual(['reminder fridge1', 'cleared fridge1']);
  });

  it('switch a relay only for its own alerts, and off when an edit leaves one out', async () => {
    const rig = startDelivery({ siren: { ...siren, severity: 'critical' } });
    await rig.emit(of('info', 'raised', 'door'));
    rig.delivery.setBlind('warm', 'door', 'no value', 'info');
    await rig.emit();
    rig.delivery.setBlind('warm', 'fridge1', 'no value', 'critical');
    await rig.emit();
    rig.delivery.setBlind('warm', 'fridge1', undefined, 'critical');
    await rig.emit(of('critical', 'raised'));
    await rig.reload({ siren: { ...siren, devices: 'oven' } });
    await rig.emit();
    expect(rig.sent('siren').map(stateOf)).toEqual(['cleared', 'blind', 'raised', 'cleared']);
  });
});

describe('`during`', () => {
  const shifts = {
    day: { http, during: '07:00-13:00' },
    late: { http, during: ['13:00-14:00', '14:00-20:00'] },
  };

  it('hands over what is open and unacknowledged, once, and always sends its end', async () => {
    const rig = startDelivery(shifts);
    const [open] = await rig.emit(...['open', 'seen', 'over'].map((device) => alert('raised', device)));
    await rig.emit(alert('acknowledged', 'seen'), alert('cleared', 'over'), alert('match', 'once'));
    await rig.pass(HOUR - 10);
    expect(rig.told('late')).toEqual([]);
    await rig.pass(10);
    expect(rig.sent('late')).toEqual([open]);
    await rig.pass(25 * HOUR);
    await rig.emit(alert('reminder', 'open'), alert('cleared', 'open'), alert('cleared', 'seen'));
    expect(rig.told('late')).toEqual(['raised open', 'reminder open', 'cleared open']);
    expect(rig.told('day').slice(5)).toEqual(['match once', 'cleared open', 'cleared seen']);
  });

  it('follows the sun', async () => {
    const rig = startDelivery({ night: { http, during: 'sunset-sunrise' } });
    await rig.emit(alert('raised'));
    await rig.pass(2 * HOUR);
    expect(rig.told('night')).toEqual([]);
    await rig.pass(8 * HOUR);
    expect(rig.told('night')).toEqual(['raised fridge1']);
  });

  it('waits for `after` too, and counts `expire` from the handover', async () => {
    const rig = startDelivery({
      slow: { ...shifts.late, after: '90m' },
      next: { ...shifts.day, after: '90m', expire: '3h' },
    });
    await rig.emit(alert('raised'));
    await rig.pass(80 * MINUTE);
    expect(rig.told('slow')).toEqual([]);
    await rig.pass(10 * MINUTE);
    expect([rig.told('slow'), rig.told('next')]).toEqual([['raised fridge1'], []]);
    await rig.pass(18 * HOUR);
    expect(rig.told('next')).toEqual(['raised fridge1']);
  });

  it('keeps faults for the next period, through a restart and a new name', async () => {
    const rig = startDelivery(shifts);
    await rig.emit(fault('fault', { source: 'bus' }), blind('fault', 'fridge1'));
    await rig.emit(fault('fault', { source: 'radio' }), fault('cleared', { source: 'radio' }));
    await rig.restart();
    await rig.reload({ day: shifts.day, renamed: shifts.late });
    expect([rig.told('late'), rig.told('renamed')]).toEqual([[], []]);
    await rig.pass(HOUR);
    await rig.emit(fault('cleared', { source: 'bus' }));
    expect(rig.told('renamed')).toEqual(['fault fridge1', 'fault', 'fault', 'cleared', 'cleared']);
    expect(rig.sent('day').at(-1)).toMatchObject({ kind: 'cleared', source: 'bus' });
  });

  it('loses no fault when too many wait', async () => {
    const rig = startDelivery(shifts);
    const faults = await rig.emit(...Array(102).fill(fault('fault')));
    expect(rig.sent('late')).toEqual(faults.slice(0, 2));
    await rig.pass(2 * HOUR);
    expect(rig.sent('late')).toEqual(faults);
  });

  it('keeps an alert whose mute ends off duty for the next period', async () => {
    const rig = startDelivery(shifts);
    rig.delivery.mute({ rule: 'warm', duration: 2 * HOUR });
    await rig.emit(alert('raised'), alert('raised', 'over'));
    await rig.pass(90 * MINUTE);
    expect(rig.told('late')).toEqual([]);
    await rig.pass(HOUR);
    await rig.emit(alert('cleared', 'over'));
    expect([rig.told('late').length, rig.told('day')]).toEqual([3, []]);
    await rig.pass(17 * HOUR);
    expect(rig.told('day')).toEqual(['raised fridge1']);
  });

  it.each([
    ['a start', (rig) => rig.restart({ after: 2 * HOUR }), ['raised fridge1']],
    ['no start after the period', (rig) => rig.restart({ after: 9 * HOUR }), []],
    ['a reload', (rig) => rig.reload({ late: { http, during: '11:00-20:00' } }), ['raised fridge1']],
    ['a reload that takes `during` away', (rig) => rig.reload({ late: { http } }), ['raised fridge1']],
    [
      'a step of the clock',
      (rig) => {
        const from = rig.clock.now();
        rig.clock.step(from - 20 * HOUR);
        rig.delivery.step(from, from - 20 * HOUR);
      },
      ['raised fridge1'],
    ],
  ])('hands over at %s', async (_, change, told) => {
    const rig = startDelivery(shifts);
    await rig.emit(alert('raised'));
    await change(rig);
    await rig.pass(10);
    expect(rig.told('late')).toEqual(told);
  });

  it('keeps a siren quiet off duty', async () => {
    const rig = startDelivery({ siren: { ...siren, during: '13:00-14:00' } });
    const states = () => rig.sent('siren').map(stateOf);
    await rig.emit(alert('raised'));
    expect(states()).toEqual(['cleared']);
    await rig.pass(HOUR);
    expect(states()).toEqual(['cleared', 'raised']);
    await rig.pass(HOUR);
    expect(states()).toEqual(['cleared', 'raised', 'cleared']);
  });
});

describe('a check of the files', () => {
  const load = (sink) => {
    const config = { devices: { fridge: { tags: { kind: 'cold' } } }, sinks: { phone: { http, ...sink } } };
    return loadSetup(`${folderWith({ 'retegate.yaml': config })}/retegate.yaml`);
  };

  it.each([
    [{ during: ['Mon', 'nights'] }, /during: "nights" is not a period/],
    [{ during: 'sunset-sunrise' }, /during: .*location: \[/],
    [{ severity: 'critcal' }, /severity: expected one of info, warning, critical/],
  ])('refuses %j', (sink, message) => expect(load(sink)).rejects.toThrow(message));

  it.each([
    [{ kind: 'clod' }, ['no listed device has these tags']],
    ['frigde', ['did you mean "fridge"?']],
    ['frige*', ['no listed device matches "frige*"']],
    [{ kind: 'cold' }, []],
    [['fri*', 'oven'], []],
  ])('of `devices: %j` warns of %j', async (devices, texts) => {
    expect((await load({ devices })).warnings).toEqual(texts.map((text) => expect.stringContaining(text)));
  });
});
