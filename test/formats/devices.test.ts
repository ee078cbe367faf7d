import { describe, expect, test } from 'vitest';
import { subscriptions } from '../../src/formats/formats.js';
import { intakeOf, NOON, sentence } from '../support/intake.js';

const BEFORE = 1773143940;

/** Each row is a topic, a payload, and its readings or the cause of its rejection. */
const examples = {
  zigbee2mqtt: [
    [
      'zigbee2mqtt/plug',
      { state: 'ON', power: 12, energy: 1.5, last_seen: BEFORE * 1000 },
      ['plug.state=true @11:59:00', 'plug.power=12 W @11:59:00', 'plug.energy=1.5 kW.h @11:59:00'],
    ],
    ['z2m/hall/lamp', { color: { x: 0.3 }, action: '', device: { model: 'X' } }, ['hall/lamp.color_x=0.3']],
    [
      'zigbee2mqtt/sun',
      { illuminance: 30000, illuminance_lux: 999 },
      ['sun.illuminance=30000', 'sun.illuminance_lux=999 lx'],
    ],
    ['zigbee2mqtt/a/b/availability', 'online', ['a/b.online=true']],
    ['zigbee2mqtt/shed/temperature', '4.5', ['shed.temperature=4.5 Cel']],
    ['zigbee2mqtt/button/action', 'single', ['button.action="single"']],
    ['zigbee2mqtt/lamp/set/state', 'ON', []],
    ['zigbee2mqtt/lamp/get', { state: '' }, []],
    ['zigbee2mqtt/bridge/state', { state: 'online' }, []],
    ['zigbee2mqtt/shed', '{"temperature":', /not JSON/],
  ],
  tasmota: [
    [
      'tele/plug/SENSOR',
      { ENERGY: { TotalStartTime: '2025-01-01T00:00:00', Total: 3.2, Power: [9, 0], Factor: 0.4 } },
      [
        'plug.energy_total=3.2 kW.h',
        'plug.energy_power_0=9 W',
        'plug.energy_power_1=0 W',
        'plug.energy_factor=0.4',
      ],
    ],
    [
      'loft/tele/SENSOR',
      { BME280: { DewPoint: 2, Pressure: 750 }, Switch1: 'ON', PressureUnit: 'mmHg', TempUnit: 'C' },
      ['loft.bme280_dewpoint=2 Cel', 'loft.bme280_pressure=750 mm[Hg]', 'loft.switch1=true'],
    ],
    [
      'stat/loft/STATUS10',
      { StatusSNS: { Time: '2026-03-10T12:59:00', SCD40: { CarbonDioxide: 600 } } },
      ['loft.scd40_carbondioxide=600 [ppm] @11:59:00'],
    ],
    ['tele/plug/STATE', { Uptime: '0T01:00:00', POWER2: 'OFF', Wifi: { RSSI: 80 } }, ['plug.power2=false']],
    ['stat/plug/POWER', 'ON', ['plug.power=true']],
    ['tele/plug/LWT', 'Online', ['plug.online=true']],
    ['cmnd/plug/POWER', 'ON', []],
    ['tele/plug/INFO1', { Info1: { Version: '14' } }, []],
  ],
  shelly: [
    ['shellies/uni/ext_temperature/0', '4.5', ['uni.ext_temperature_0=4.5 Cel']],
    ['shellies/uni/ext_temperature/1', '999', []],
    [
      'home/plug/status/switch:1',
      {
        id: 1,
        temperature: { tC: 40, tF: 104 },
        aenergy: { total: 2, by_minute: [1, 2, 3], minute_ts: BEFORE },
      },
      ['home/plug.switch_1_temperature_tc=40 Cel', 'home/plug.switch_1_aenergy_total=2 W.h'],
    ],
    [
      'em/status/em:0',
      { a_voltage: 230, total_act_power: 5, n_current: null },
      ['em.em_0_a_voltage=230 V', 'em.em_0_total_act_power=5 W'],
    ],
    [
      undefined,
      {
        src: 'ht',
        method: 'NotifyStatus',
        params: { ts: BEFORE, 'devicepower:0': { battery: { V: 5.9, percent: 96 } } },
      },
      ['ht.devicepower_0_battery_v=5.9 V @11:59:00', 'ht.devicepower_0_battery_percent=96 % @11:59:00'],
    ],
    [
      'i4/events/rpc',
      {
        method: 'NotifyEvent',
        params: { events: [{ component: 'input:2', event: 'single_push', ts: BEFORE }] },
      },
      ['i4.input_2_event="single_push" @11:59:00'],
    ],
    ['i4/online', 'false', ['i4.online=false']],
    ['shellies/old/relay/0/power', '61.5', ['old.relay_0_power=61.5 W']],
    ['shellies/old/relay/0/command', 'on', []],
    ['i4/rpc', { method: 'Switch.Set', params: { on: true } }, []],
    ['i4/events/rpc', { method: 'NotifyStatus' }, /params/],
  ],
  esphome: [
    ['barn/climate/heater/current_temperature/state', '21', ['barn.heater_current_temperature=21']],
    ['barn/sensor/co2/state', 'None', []],
    ['homeassistant/status', 'online', []],
    ['farm/barn/sensor/co2/state', '612', ['farm/barn.co2=612']],
    ['barn/text_sensor/mode/state', 'night, quiet', ['barn.mode="night, quiet"']],
    [
      'barn/light/strip/state',
      { state: 'ON', brightness: 9 },
      ['barn.strip_state=true', 'barn.strip_brightness=9'],
    ],
    ['barn/status', 'offline', ['barn.online=false']],
    ['barn/switch/fan/command', 'ON', []],
    ['barn/debug', '[D][sensor:093]: sending state 4', []],
  ],
  'things-stack': [
    [
      undefined,
      {
        end_device_ids: { device_id: 'soil' },
        received_at: '2026-03-10T11:59:00.999999999Z',
        uplink_message: { decoded_payload: { probe: { Temp: '4.5' } } },
      },
      ['soil.probe_temp=4.5 @11:59:00.999'],
    ],
    ['v3/a@ttn/devices/soil/up', { end_device_ids: { device_id: 'soil' }, uplink_message: { f_cnt: 4 } }, []],
    ['v3/a@ttn/devices/soil/down/push', { downlinks: [] }, []],
    [
      'v3/a@ttn/devices/soil/up',
      { end_device_ids: { device_id: 'soil' }, uplink_message: { frm_payload: 'AA==' } },
      /payload formatter/,
    ],
  ],
  rtl_433: [
    [
      'rtl_433/gw/events',
      {
        time: '2026-03-10T12:59:00.250000+0100',
        model: 'WS',
        id: 0,
        wind_avg_m_s: 2,
        wind_dir_deg: 90,
        rain_rate_mm_h: 1,
        battery_mV: 3000,
        mod: 'FSK',
      },
      [
        'WS/0.wind_avg_m_s=2 m/s @11:59:00.250',
        'WS/0.wind_dir_deg=90 deg @11:59:00.250',
        'WS/0.rain_rate_mm_h=1 mm/h @11:59:00.250',
        'WS/0.battery_mv=3000 mV @11:59:00.250',
      ],
    ],
    [
      undefined,
      { time: `${BEFORE}.5`, model: 'Tyre', type: 'TPMS', id: '0a1b', pressure_kPa: 220 },
      ['Tyre/0a1b.pressure_kpa=220 kPa @11:59:00.500'],
    ],
    ['rtl_433/gw/events', { model: 'Bell', id: 7 }, ['Bell/7.event=true']],
    ['rtl_433/gw/devices/WS/0/humidity', '50', []],
    ['rtl_433/gw/events', { id: 7, humidity: 1 }, /model/],
  ],
  senml: [
    [
      undefined,
      [
        { bn: 'urn:dev:ow:10e2:', n: 'voltage', u: 'V', v: 120.1 },
        { n: 'energy', u: 'kWh', v: 1, s: 20 },
      ],
      ['urn:dev:ow:10e2.voltage=120.1 V', 'urn:dev:ow:10e2.energy=1 kW.h', 'urn:dev:ow:10e2.energy_sum=20'],
    ],
    [
      undefined,
      [
        { bn: 'van', bt: BEFORE, u: 'lat', v: 60 },
        { u: 'lon', v: 24 },
      ],
      ['van.lat=60 deg @11:59:00', 'van.lon=24 deg @11:59:00'],
    ],
    [
      undefined,
      [
        { bn: 'a/', bv: 0.1 },
        { n: 't', v: 0.2, t: -1.5 },
        { n: 'blob', vd: 'AA' },
      ],
      ['a.t=0.3 @11:59:58.500'],
    ],
    [undefined, [{ n: 't', v: '4' }], /takes a number/],
    [undefined, [{ bver: 11, n: 't', v: 4 }], /version 11/],
  ],
  influx: [
    [
      undefined,
      'my\\ room,site=a\\,b t\\=x=1u,ok=F,s="a \\"b\\" c\\\\"',
      ['my room.t_x=1', 'my room.ok=false', 'my room.s="a \\"b\\" c\\\\"'],
    ],
    [
      undefined,
      `m a=1 ${BEFORE}999999999\n# note\nm b=2 ${BEFORE}001\nm c=3 ${BEFORE}002000`,
      ['m.b=2 @11:59:00.001', 'm.c=3 @11:59:00.002', 'm.a=1 @11:59:00.999'],
    ],
    [undefined, 'm a=oops\nm b=-2i', ['m.b=-2']],
    [undefined, 'm s="open', /closing quote/],
    [undefined, 'm a=1 soon', /timestamp/],
  ],
  nmea: [
    [
      undefined,
      sentence('GLGGA,115900,4830.00,N,01115.00,E,2,08,0.9,5,M,,M,,'),
      ['latitude=48.5 deg @11:59:00', 'longitude=11.25 deg @11:59:00', 'altitude=5 m @11:59:00'],
    ],
    [
      undefined,
      sentence('GPRMC,115900,A,0030.00,N,00030.00,W,0.0,,100326,,'),
      ['latitude=0.5 deg @11:59:00', 'longitude=-0.5 deg @11:59:00', 'speed=0 [kn_i] @11:59:00'],
    ],
    [undefined, sentence('WIMWV,214.8,R,3.1,M,A'), ['wind_angle=214.8 deg', 'wind_speed=3.1 m/s']],
    [undefined, sentence('YXXDR,H,61,P,RH,C,,C,FAILED'), ['rh=61 %']],
    [
      undefined,
      sentence('IIXDR,P,1.01,B,BMP,C,15.5,C,BMP,H,65,P,2'),
      ['p_bmp=1.01 bar', 'c_bmp=15.5 Cel', 'h_2=65 %'],
    ],
    [undefined, sentence('GPGGA,115900,,,,,0,00,,,M,,M,,'), []],
    [undefined, sentence('PGRMC,A,218.8,100'), []],
    [undefined, '$GPRMC,115900,A,0030.00,N,000', /checksum/],
  ],
  owntracks: [
    [
      'owntracks/ann/phone/event',
      { _type: 'transition', tst: BEFORE, wtst: 1, event: 'enter', desc: 'Depot' },
      ['ann/phone.event="enter" @11:59:00', 'ann/phone.desc="Depot" @11:59:00'],
    ],
    [
      undefined,
      { _type: 'location', topic: 'owntracks/ann/phone', alt: 9, inregions: ['Depot'] },
      ['ann/phone.alt=9 m', 'ann/phone.inregions="Depot"'],
    ],
    ['owntracks/ann/phone/waypoint', { _type: 'waypoint', lat: 1, lon: 2 }, []],
    ['owntracks/ann/phone', { _type: 'encrypted', data: 'AA' }, /encrypted/],
  ],
};

describe.each(Object.entries(examples))('%s', (format, rows) => {
  test.each(rows)('reads %s %j', async (topic, payload, outcome) => {
    const source = await intakeOf({ source: { format } });
    const rejects = outcome instanceof RegExp;
    expect(source.send(payload, { topic })).toEqual(rejects ? [] : outcome);
    expect(source.rejections).toEqual(rejects ? [expect.stringMatching(outcome)] : []);
  });
});

test('a GGA fix from just before midnight is of the day before its arrival', async () => {
  const gps = await intakeOf({ source: { format: 'nmea' } });
  const fix = sentence('GPGGA,235959,4830.00,N,01115.00,E,1,08,0.9,5,M,,M,,');
  expect(gps.serial(fix, Date.parse('2026-03-11T00:00:01Z'))[0]).toBe('latitude=48.5 deg @23:59:59');
});

test("Tasmota's log on a serial port gives what its MQTT messages do", async () => {
  const board = await intakeOf({ source: { format: 'tasmota' } });
  const log =
    '00:00:01.002 WIF: Connected\n12:59:00.031 MQT: tele/loft/SENSOR = {"AM2301":{"Humidity":60}}\n';
  expect(board.serial(log)).toEqual(['loft.am2301_humidity=60 %']);
});

test('values that Zigbee2MQTT sends again with the same last_seen are no new readings', async () => {
  const bridge = await intakeOf({ source: { format: 'zigbee2mqtt' } });
  const [state, topic] = [{ temperature: 4, last_seen: '2026-03-10T11:59:00Z' }, 'zigbee2mqtt/fridge'];
  expect(bridge.send(state, { topic })).toHaveLength(1);
  expect(bridge.send(state, { topic, now: NOON + 3_600_000 })).toEqual([]);
  expect(bridge.reasons()).toEqual({ repeat: 1 });
});

test('a Zigbee2MQTT without last_seen is told so, once', async () => {
  const bridge = await intakeOf({ source: { format: 'zigbee2mqtt' } });
  for (const hour of [0, 1, 2])
    bridge.send({ temperature: 4 }, { topic: 'zigbee2mqtt/fridge', now: NOON + hour * 3_600_000 });
  expect(bridge.logged.map(({ text }) => text)).toEqual([expect.stringContaining('advanced.last_seen')]);
});

test('of radio messages A, A, B within a second, A and B count, and A does again later', async () => {
  const radio = await intakeOf({ source: { format: 'rtl_433' } });
  const hear = (after, humidity, rssi) =>
    radio.send(
      { time: `@${after / 1000}s`, model: 'M', id: 1, battery_ok: 1, humidity, rssi },
      { now: NOON + after },
    ).length;
  expect([
    hear(0, 60, -1),
    hear(200, 60, -2),
    hear(900, 61, -1),
    hear(950, 60, -1),
    hear(30_000, 60, -1),
  ]).toEqual([3, 0, 3, 3, 3]);
});

test('a radio sensor stays one device when its id changes with the battery', async () => {
  const devices = { fridge: { aliases: ['Nexus-TH/2/*'] }, shed: { aliases: ['Nexus-TH/1/57'] } };
  const radio = await intakeOf({ source: { format: 'rtl_433' }, devices });
  const hear = (channel, id) => radio.send({ model: 'Nexus-TH', channel, id, humidity: id });
  expect([...hear(2, 57), ...hear(2, 203), ...hear(1, 57)]).toEqual([
    'fridge.humidity=57 %',
    'fridge.humidity=203 %',
    'shed.humidity=57 %',
  ]);
});

test('a named format brings its usual topics, unless the source has its own', () => {
  expect(subscriptions({ format: 'things-stack' })).toEqual(['v3/+/devices/+/up']);
  expect(subscriptions({ format: 'tasmota', topics: ['a/{device}/#', 'a/+/#'] })).toEqual(['a/+/#']);
  expect(subscriptions({})).toEqual(['#']);
});
