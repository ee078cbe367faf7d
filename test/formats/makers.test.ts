import { describe, expect, test } from 'vitest';
import { subscriptions } from '../../src/formats/formats.js';
import { TopicPattern } from '../../src/formats/topics.js';
import { intakeOf, NOON, sentence } from '../support/intake.js';

const HOUR = 3_600_000;

/** The same source after a restart, with what it had stored. */
const restarted = (source, settings) =>
  intakeOf(settings, { state: [...source.intake.state.snapshot()], latest: source.latest });

describe('Tasmota', () => {
  const settings = { source: { format: 'tasmota' } };

  test.each(['tele/a/RESULT', 'stat/a/RESULT', 'stat/a/POWER1', 'a/tele/SENSOR', 'a/stat/POWER'])(
    'is heard on %s by default',
    (topic) => {
      const patterns = subscriptions({ format: 'tasmota' }).map((filter) => new TopicPattern(filter));
      expect(patterns.filter((pattern) => pattern.match(topic.split('/')))).toHaveLength(1);
    },
  );

  test('gives the events on RESULT, and no answer to a command', async () => {
    const { send } = await intakeOf(settings);
    const topic = 'stat/hall/RESULT';
    expect(send({ Button1: { Action: 'HOLD' } }, { topic })).toEqual(['hall.button1_action="HOLD"']);
    expect(send({ ACTION: 'HOLD' }, { topic: 'stat/hall/BUTTON1' })).toEqual(['hall.button1_action="HOLD"']);
    expect(send({ 'PCF8574-1_INP': { D1: 0 } }, { topic })).toEqual(['hall.pcf8574_1_inp_d1=0']);
    expect(send({ MqttPassword: 'secret', SwitchMode1: 2 }, { topic })).toEqual([]);
    expect(send({ ZbState: { Status: 34 } }, { topic: 'tele/hall/RESULT' })).toEqual([]);
  });

  test('keeps a radio code as text when it is all digits', async () => {
    const { send } = await intakeOf(settings);
    expect(send({ RfReceived: { Data: '012E04' } }, { topic: 'tele/rf/RESULT' })).toEqual([
      'rf.rfreceived_data="012E04"',
    ]);
  });

  test('counts a relay once when both RESULT and its own topic report it', async () => {
    const { send } = await intakeOf(settings);
    expect(send({ POWER1: 'ON' }, { topic: 'stat/pump/RESULT' })).toEqual(['pump.power1=true']);
    expect(send('ON', { topic: 'stat/pump/POWER1', now: NOON + 5 })).toEqual([]);
    expect(send('OFF', { topic: 'stat/pump/POWER1', now: NOON + 9 })).toEqual(['pump.power1=false']);
    expect(send({ POWER1: 'ON' }, { topic: 'stat/fan/POWER1' })).toEqual(['fan.power1=true']);
  });

  test("gives a Zigbee device's values Zigbee's units", async () => {
    const { send } = await intakeOf(settings);
    const report = { ZbReceived: { cell: { Temperature: 4, Power: 0, Illuminance: 20_001 } } };
    expect(send(report, { topic: 'tele/hub/SENSOR' })).toEqual([
      'hub.zbreceived_cell_temperature=4 Cel',
      'hub.zbreceived_cell_power=0',
      'hub.zbreceived_cell_illuminance=20001',
    ]);
  });

  test('keeps the name of each probe through renumbering, a new probe and a restart', async () => {
    const hear = (source, probes) =>
      source.send(
        Object.fromEntries(
          probes.map(([Id, Temperature], at) => [
            probes.length > 1 ? `DS18B20-${at + 1}` : 'DS18B20',
            { Id, Temperature },
          ]),
        ),
        { topic: 'tele/store/SENSOR' },
      );
    const before = await intakeOf(settings);
    hear(before, [
      ['AA', -20],
      ['CC', 4],
    ]);
    const after = await restarted(before, settings);
    expect(hear(after, [['CC', 5]])).toEqual(['store.ds18b20_2_temperature=5']);
    expect(
      hear(after, [
        ['BB', 21],
        ['CC', 6],
      ]),
    ).toEqual(['store.ds18b20_bb_temperature=21', 'store.ds18b20_2_temperature=6']);
    expect(after.reasons()).toEqual({ 'new probe': 1 });
  });

  describe('in summer', () => {
    const SUMMER = Date.parse('2026-07-01T12:00:00Z');
    /** Sends a report of `age` from a device that is `offset` hours ahead of UTC, and gives the age that it is read with. */
    function ageRead(source, offset, age, now = SUMMER) {
      const Time = new Date(now - age + offset * HOUR).toISOString().slice(0, 19);
      source.send({ Time, AM2301: { Humidity: 50 } }, { topic: 'tele/a/SENSOR', now });
      return now - source.events.at(-1).time;
    }

    test.each(['Europe/Vienna', 'Asia/Tokyo', 'America/Lima'])(
      'a device on the factory zone is timed rightly in %s, even when its report is late',
      async (timezone) => {
        const source = await intakeOf({ ...settings, timezone });
        expect(ageRead(source, 1, 1000)).toBe(1000);
        expect(ageRead(source, 1, HOUR / 2, SUMMER + HOUR)).toBe(HOUR / 2);
      },
    );

    test("the backlog of a device on the source's zone stays old after a restart", async () => {
      const before = await intakeOf(settings);
      ageRead(before, 2, 0);
      const after = await restarted(before, settings);
      const ages = [HOUR + 60_000, HOUR, HOUR - 60_000];
      expect(ages.map((age) => ageRead(after, 2, age, SUMMER + 2 * HOUR))).toEqual(ages);
    });

    test('a device that is reset to the factory zone is followed from its second report', async () => {
      const source = await intakeOf(settings);
      ageRead(source, 2, 0);
      expect([1, 2].map((hours) => ageRead(source, 1, 0, SUMMER + 3 * hours * HOUR))).toEqual([HOUR, 0]);
    });
  });
});

describe('Zigbee2MQTT', () => {
  test.each([
    [['barn/radio/#'], 'barn/radio/yard/tap', 'yard/tap'],
    [['$share/g/barn/radio/+', 'shed/#'], 'barn/radio/tap', 'tap'],
    [['z2m/hall/#', 'z2m/loft/#'], 'z2m/hall/tap', 'hall/tap'],
    [['z2m/tap/#'], 'z2m/tap', 'tap'],
    [['zigbee2mqtt/hall/#'], 'zigbee2mqtt/hall/tap', 'hall/tap'],
  ])('with the topics %j, %s is the device %s', async (topics, topic, device) => {
    const { send } = await intakeOf({ source: { format: 'zigbee2mqtt', topics } });
    expect(send({ leak: true }, { topic })).toEqual([`${device}.leak=true`]);
    if (topics[0].endsWith('#'))
      expect(send('online', { topic: `${topic}/availability` })).toEqual([`${device}.online=true`]);
  });

  test.each([
    [{ pressure: 994 }, 'pressure=994 hPa'],
    [{ pressure: 99.4 }, 'pressure=99.4 kPa'],
    [{ pressure: 400, bar: 4 }, 'pressure=400 kPa'],
    [{ pressure: 2 }, 'pressure=2'],
  ])('reads %j as %s', async (state, reading) => {
    const { send } = await intakeOf({ source: { format: 'zigbee2mqtt' } });
    expect(send(state, { topic: 'zigbee2mqtt/a' })[0]).toBe(`a.${reading}`);
  });

  test("drops a value's own topic only just after that device's JSON", async () => {
    const { send } = await intakeOf({ source: { format: 'zigbee2mqtt' } });
    send({ action: 'single' }, { topic: 'zigbee2mqtt/a' });
    expect(send('single', { topic: 'zigbee2mqtt/a/action' })).toEqual([]);
    expect(send('single', { topic: 'zigbee2mqtt/b/action' })).toHaveLength(1);
    expect(send('single', { topic: 'zigbee2mqtt/a/action', now: NOON + HOUR })).toHaveLength(1);
  });
});

describe('OwnTracks', () => {
  const settings = { source: { format: 'owntracks' } };
  const topic = 'site/owntracks/ann/phone';

  test('a speed or a region that a newer fix leaves out is over, even after a restart', async () => {
    const before = await intakeOf(settings);
    before.send({ _type: 'location', tst: NOON / 1000 - 60, vel: 50, inregions: ['Depot'] }, { topic });
    const { send } = await restarted(before, settings);
    expect(send({ _type: 'location', tst: NOON / 1000 - 120 }, { topic })).toEqual([]);
    expect(send({ _type: 'location', tst: NOON / 1000 }, { topic })).toEqual([
      'ann/phone.vel=0 km/h @12:00:00',
      'ann/phone.inregions="(none)" @12:00:00',
    ]);
  });

  test('an old fix shows that the phone is back, but a retained one does not', async () => {
    const { send } = await intakeOf(settings);
    const fix = { _type: 'location', tst: 1_700_000_000 };
    send({ _type: 'lwt' }, { topic });
    expect(send(fix, { topic, retained: true })).toEqual([]);
    expect(send(fix, { topic })).toEqual(['ann/phone.online=true']);
  });
});

describe('Shelly', () => {
  test.each([
    [
      'shellies/eye/status',
      { motion: true, timestamp: 1, bat: 80, tmp: { value: 41, units: 'F', is_valid: true } },
      ['eye.motion=true', 'eye.bat=80 %', 'eye.tmp_value=41 [degF]'],
    ],
    ['shellies/eye/status', { tmp: { value: 0, units: 'C', is_valid: false } }, []],
    ['shellies/lamp/light/0/status', { ison: true }, ['lamp.light_0_ison=true']],
    ['shellies/trv/settings', { login: { username: 'a' } }, []],
    ['shellies/blind/roller/0/command/pos', '40', []],
    ['uni/status/input:2', { id: 2, counts: { total: 7 } }, ['uni.input_2_counts_total=7']],
  ])('reads %s %j', async (topic, payload, readings) => {
    const { send } = await intakeOf({ source: { format: 'shelly' } });
    expect(send(payload, { topic })).toEqual(readings);
  });

  test('a press that is sent again with the same count is no new press', async () => {
    const { send } = await intakeOf({ source: { format: 'shelly' } });
    const pressed = (event_cnt) =>
      send({ event: 'S', event_cnt }, { topic: 'shellies/bell/input_event/0' }).includes(
        'bell.input_event_0_event="S"',
      );
    expect([4, 4, 5].map(pressed)).toEqual([true, false, true]);
  });
});

describe('NMEA', () => {
  test.each([
    'GPRMC,115900,A,0030.00,N,00030.00,W,0.0,,100326,,,S',
    'GPGGA,115900,4830.00,N,01115.00,E,8,08,0.9,5,M,,M,,',
    'GPGGA,115900,4830.00,N,01115.00,E,7,08,0.9,5,M,,M,,',
    'GPGLL,4830.00,N,01115.00,E,115900,A,S',
  ])('a simulated or typed position gives nothing: %s', async (body) => {
    const gps = await intakeOf({ source: { format: 'nmea' } });
    expect(gps.serial(sentence(body))).toEqual([]);
    expect(gps.reasons()).toEqual({ 'no fix': 1 });
  });

  test.each([
    ['250706', '11:59:00'],
    ['091286', '11:59:00'],
    ['250707', '2007-07-25T11:59:00'],
  ])('the date %s is read as %s', async (date, time) => {
    const gps = await intakeOf({ source: { format: 'nmea' } });
    expect(gps.serial(sentence(`GPRMC,115900,A,0030.00,N,00030.00,W,,,${date},,`))[0]).toBe(
      `latitude=0.5 deg @${time}`,
    );
  });
});

test("rtl_433's subtype does not split a sensor for which it is the kind of message", async () => {
  const { send } = await intakeOf({ source: { format: 'rtl_433' } });
  expect(send({ model: 'Govee-H5059', subtype: 6, id: 3, detect_wet: 1 })).toEqual([
    'Govee-H5059/3.detect_wet=1',
  ]);
});

test('SenML records that differ only in their units never share a property', async () => {
  const { send } = await intakeOf({ source: { format: 'senml' } });
  const pack = [
    { bn: 'van/', u: '%', v: 1 },
    { u: '/', v: 2 },
    { n: 'gps', u: 'lat', v: 3 },
    { n: 'gps', u: 'lon', v: 4 },
  ];
  expect(send(pack)).toEqual(['van.percent=1 %', 'van.ratio=2 1', 'van.gps_lat=3 deg', 'van.gps_lon=4 deg']);
});

test("RFLink's hexadecimal is decoded, with its sign bit", async () => {
  const radio = await intakeOf({ source: { format: 'rflink' } });
  const lines = [
    '20;00;Nodo RadioFrequencyLink - RFLink Gateway V1.1 - R46;',
    '20;1C;Acme;ID=01e4;TEMP=80b5;HUM=58;BAT=LOW;',
    '20;1D;Acme;ID=77;SWITCH=2;CMD=ON;',
    '20;1E;Acme;ID=01e4;TEMP=00',
  ];
  expect(radio.serial(`${lines.join('\r\n')}\r\n`)).toEqual([
    'Acme/01e4.temp=-18.1 Cel',
    'Acme/01e4.hum=58 %',
    'Acme/01e4.bat="LOW"',
    'Acme/77/2.cmd=true',
  ]);
  expect(radio.rejections).toHaveLength(1);
});

test("Tasmota's backlog keeps its order through the hour that autumn repeats", async () => {
  const source = await intakeOf({ source: { format: 'tasmota' } });
  const now = Date.parse('2026-10-25T01:50:00Z');
  const times = ['01:50', '02:10', '02:30', '02:50', '02:10'].flatMap((time) =>
    source.send({ Time: `2026-10-25T${time}:00`, A: { B: 1 } }, { topic: 'tele/a/SENSOR', now }),
  );
  expect(times.map((reading) => reading.slice(-8, -3))).toEqual([
    '23:50',
    '00:10',
    '00:30',
    '00:50',
    '01:10',
  ]);
});
