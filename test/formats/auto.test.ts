import { describe, expect, test } from 'vitest';
import { intakeOf, sentence } from '../support/intake.js';

describe('a line from a sketch', () => {
  test.each([
    ['light:5120,temp:21.50', ['light=5120', 'temp=21.5']],
    ['a=1;b=-2.5|c = 3e2', ['a=1', 'b=-2.5', 'c=300']],
    ['T:21 H:40', ['t=21', 'h=40']],
    ['T = 21 V = 3.3', ['t=21', 'v=3.3']],
    ['Soil moisture 2: 41 %  Air temp: 19.5 *C', ['soil_moisture_2=41 %', 'air_temp=19.5 Cel']],
    ['Humidity: 48.20 %\tTemperature: 22.10 °C', ['humidity=48.2 %', 'temperature=22.1 Cel']],
    ['Temperature:\t22.1\tLight:\t7', ['temperature=22.1', 'light=7']],
    ['Temp (°C): 4.5, CO2 [ppm]: 612', ['temp=4.5 Cel', 'co2=612 [ppm]']],
    ['Temperature: 22.10°C 71.78°F  Heat index: 21.9°C', ['temperature=22.1 Cel', 'heat_index=21.9 Cel']],
    ['Approx. Altitude = 35.2 m', ['approx_altitude=35.2 m']],
    ['It is: 23.4 degrees C', ['it_is=23.4 Cel']],
    ['PM2.5: 12 µg/m³', ['pm2_5=12 ug/m3']],
    ['Sensor 1: 21 Sensor 2:22', ['sensor_1=21', 'sensor_2=22']],
    ['Count: 5 items', ['count=5']],
    ['Temp: nan C Light: 3', ['light=3']],
    ['Humidity: nan%  Temperature: 2°C', ['temperature=2 Cel']],
    ['light: temp:5', ['temp=5']],
    ['light:\ttemp:5', ['temp=5']],
    ['pump: ON, valve:off', ['pump=true', 'valve=false']],
    ['door:open', ['door="open"']],
    ['temp: 4, mode: deep freeze', ['temp=4', 'mode="deep freeze"']],
    ['mode: idle temp: 4', ['mode="idle"', 'temp=4']],
    ['note="a, b" n=1', ['note="a, b"', 'n=1']],
    ['>temp:4', ['temp=4']],
    ['millis:1000 temp:4', ['temp=4']],
    ['device:shed ts:1773143940 temp:4', ['shed.temp=4 @11:59:00']],
    ['time=2026-03-10T11:59:00Z,temp=4', ['temp=4 @11:59:00']],
    ['12:00:01.250 -> temp:4', ['temp=4']],
    ['2026-03-10 12:59:00 temp: 4', ['temp=4 @11:59:00']],
    ['\x1b[32mtemp:4\x1b[0m', ['temp=4']],
    ['\0temp:4', ['temp=4']],
    ['2026/3/10 12:59:0 temp: 4', ['temp=4 @11:59:00']],
    ['10.03.2026 12:59:00 temp: 4', ['temp=4']],
    ['temp: 4, hum: 40.2.', ['temp=4', 'hum=40.2']],
    ['temp:21.5^C  EC:1.2ms/cm sugar:90mg/dL', ['temp=21.5 Cel', 'ec=1.2 mS/cm', 'sugar=90']],
    ['2026-03-10 12:59:00,512,21.5', ['value_1=512 @11:59:00', 'value_2=21.5 @11:59:00']],
    ['(512, 21.5)', ['value_1=512', 'value_2=21.5']],
    ['<512,21.5>', ['value_1=512', 'value_2=21.5']],
    ['[{"name":"temp","value":4,"unit":"C"},{"name":"hum","value":40}]', ['temp=4 Cel', 'hum=40']],
    ['status:0x00,temp:9.5', ['status="0x00"', 'temp=9.5']],
    ['Weight: 13 stone Brood: 27', ['weight=13', 'brood=27']],
    ['Count: 5 Air temp: 19', ['count=5', 'air_temp=19']],
    ['Weight (lbs): 84, EC (uS): 450', ['weight_lbs=84 [lb_av]', 'ec=450 uS']],
    ['a: 1 2nd probe: 4', ['a=1', '2nd_probe=4']],
    ['Temp: 21,5 °C', ['temp=21.5 Cel']],
    ['Temp: [--.-C] Hum: [ 91] %', ['hum=91 %']],
    ['accel: [1,2,3] t: 4', ['accel="[1,2,3]"', 't=4']],
    ['Code: 37E912', ['code="37E912"']],
    ['Temp: 21.5°C/70.7°F Hum => 4', ['temp=21.5 Cel', 'hum=4']],
    ['21.5 C 40 %', ['value_1=21.5 Cel', 'value_2=40 %']],
    ['Temp -> 21.5', ['temp=21.5']],
    ['TVOC 12 ppb', ['tvoc=12 [ppb]']],
    ['<temp:4.5,hum:80>', ['temp=4.5', 'hum=80']],
    ['<Temp (C):4.5,door:open>', ['temp=4.5 Cel', 'door="open"']],
    ['Out (t:4.5, hum:80 %)', ['out_t=4.5', 'hum=80 %']],
    ['Temp: 4.5 C (Hum: 80%)', ['temp=4.5 Cel', 'hum=80 %']],
    ['[3] temp:4.5 [RX_RSSI:-45]', ['3_temp=4.5', 'rx_rssi=-45']],
    ['note="(a:1)" t=4', ['note="(a:1)"', 't=4']],
    ['Temp: 4.5 Hum: 80#', ['temp=4.5', 'hum=80']],
    ['Temp: 4. C', ['temp=4 Cel']],
    ['[1000] Temp: 4.5', ['temp=4.5']],
    ['2026/3/10 (Tuesday) 11:5:3 Temp: 4.5', ['temp=4.5 @10:05:03']],
    ['I (1234) app: temp=4.5 hum=80', ['temp=4.5', 'hum=80']],
    ['I (412) wifi_init: rx ba win: 6', []],
    ['I (412) app: state: ready', []],
    ['t=4.5%B0C&u=4%C2%B0C', ['t=4.5 Cel', 'u=4 Cel']],
    ['{"temp":{"value":4,"unit":"C"}}', ['temp_value=4 Cel', 'temp_unit="C"']],
    ['Light 512', ['light=512']],
    ['T 21.5 H 40', ['t=21.5', 'h=40']],
    ['Temp 21 C Rel hum 40 %', ['temp=21 Cel', 'rel_hum=40 %']],
    ['Raw H2 13000 \tRaw Ethanol 18000', ['raw_h2=13000', 'raw_ethanol=18000']],
    ['2026-03-10 12:59:00 CO2 612 ppm', ['co2=612 [ppm] @11:59:00']],
    ['Mode\tfloat\nV\t12640\nMode\tbulk', ['v=12640', 'mode="bulk"']],
    ['door\ttemp\nopen\t4.5', ['door="open"', 'temp=4.5']],
    ['Temp 1,Hum 1\n4,50', ['temp_1=4', 'hum_1=50']],
    ['millis,5v\n1,4.9', ['5v=4.9']],
    ['512', ['value=512']],
    ['23.4 C', ['value=23.4 Cel']],
    ['512 21.5', ['value_1=512', 'value_2=21.5']],
    ['512\t21.5\t', ['value_1=512', 'value_2=21.5']],
    ['512;21,5', ['value_1=512', 'value_2=21.5']],
    ['[512, 21.5]', ['value_1=512', 'value_2=21.5']],
    ['{"a":{"B":[1,2]},"s":"nan?","c":-inf}', ['a_b_0=1', 'a_b_1=2', 's="nan?"']],
  ])('%j gives its readings', async (line, readings) => {
    expect((await intakeOf()).serial(`${line}\r\n`)).toEqual(readings);
  });

  test('may print its degree sign in Latin-1', async () => {
    expect((await intakeOf()).serial(Buffer.from('Temp: 4.5\xb0C\n', 'latin1'))).toEqual(['temp=4.5 Cel']);
  });

  test.each([
    'ready',
    'Status: ready',
    'DHT22 test!',
    'Hello, world!',
    'Starting, 115200',
    'IP address: 192.168.1.5',
    'MAC: 24:6F:28:AA:BB:CC',
    'Connecting to https://example.org',
    'ets Jun  8 2016 00:22:57',
    'configsip: 0, SPIWP:0xee',
    'mode:DIO, clock div:1',
    'I (312) wifi: channel: 6',
    '[INFO] booting',
    '# light: 5',
    'Found 2 devices.',
    'Retrying in 5 s',
    'Fridge monitor 2.1',
    'Warming up 30 s',
    'Attempt 3',
    '3 sensors',
    'ho 0 tail 12 room 4',
    'Chip ID: 0x60',
    'Status: [OK]',
    '-----',
    '',
  ])('%j is a banner, and no fault', async (line) => {
    const board = await intakeOf();
    expect(board.serial(`${line}\r\n`)).toEqual([]);
    expect(board.counts()).toMatchObject({ received: 1, dropped: 1 });
  });

  test.each([
    ['light:5120,temp:21.5light:5098,temp:21.6', /newline lost/],
    ['light:51 light:52', /twice/],
    ['temp:21,5', /no label/],
    ['Pressure: 1 013.2 hPa', /no label/],
    ['cooler,unit=east celsius=11', /format: influx/],
    ['{"temp":2', /not JSON/],
    ['mp":2,"light":7}', /piece of JSON/],
    ['0,sensor=ok,out=0*11', /damaged frame/],
    [sentence('GPGSV,1,1,00').trim(), /format: nmea/],
  ])('%j is rejected', async (line, reason) => {
    const board = await intakeOf();
    expect(board.serial(`${line}\r\n`)).toEqual([]);
    expect(board.rejections).toEqual([expect.stringMatching(reason)]);
  });
});

describe('a header', () => {
  test('names the rows after it, with their units, device and time', async () => {
    const board = await intakeOf();
    expect(board.serial('Hello, world\ntime, device, Temp (C)\n2026-03-10T11:59:00Z, shed, 4\n')).toEqual([
      'shed.temp=4 Cel @11:59:00',
    ]);
  });

  test('outlasts a complaint among the rows, and gives way to a new header', async () => {
    const board = await intakeOf();
    expect(board.serial('a,b\n1,2\nError, retrying\n3,4\nc,d\n5,6\n')).toEqual([
      'a=1',
      'b=2',
      'a=3',
      'b=4',
      'c=5',
      'd=6',
    ]);
  });

  test('shows up two rows that a lost newline has glued', async () => {
    const board = await intakeOf();
    expect(board.serial('a,b\n1,23,4\n')).toEqual([]);
    expect(board.rejections).toEqual([expect.stringContaining('3 values and the header names 2')]);
  });

  test('gives way to `columns`, in which `_` skips a value', async () => {
    const board = await intakeOf({ source: { columns: ['_', 'Light'] } });
    expect(board.serial('a,b\n1,2\nx:3 y:4\nready\n5 6\n')).toEqual(['light=2', 'light=4', 'light=6']);
  });

  test('is not needed twice with `format: csv`, whose rows may be all words', async () => {
    const logger = await intakeOf({ source: { format: 'csv' } });
    expect(logger.send('"door, front",mode\n1,"a ""b"""')).toEqual(['door_front=1', 'mode="a \\"b\\""']);
    expect(logger.send('open,idle')).toEqual(['door_front="open"', 'mode="idle"']);
    expect(logger.send('co2,voc\n600,3')).toEqual(['co2=600', 'voc=3']);
  });
});

describe('a message', () => {
  const site = { source: { topics: ['site/{device}/{property}', 'site/{device}', 'misc/+/temp'] } };

  test.each([
    ['site/a/t', '21.5', ['a.t=21.5']],
    ['site/a/t', '21.5 °C', ['a.t=21.5 Cel']],
    ['site/a/t', '"21.5"', ['a.t=21.5']],
    ['site/a/State', 'Off', ['a.state=false']],
    ['site/a/note', 'Error: door open, again', ['a.note="Error: door open, again"']],
    ['site/a/at', '12:30', ['a.at="12:30"']],
    ['site/a/t', '{"value":4,"unit":"°C","ts":1773143940000}', ['a.t=4 Cel @11:59:00']],
    ['site/a/t', '{"T":4}', ['a.t=4']],
    ['site/a/air', '{"min":1,"max":"2"}', ['a.air_min=1', 'a.air_max=2']],
    ['site/a', '7', ['a.value=7']],
    ['site/a', 't:1 h:2', ['a.t=1', 'a.h=2']],
    ['site/a', '{"device":"b","t":1}', ['a.t=1']],
    ['misc/shed/temp', '3', ['shed_temp=3']],
    ['misc/shed/temp', 'warm', ['shed_temp="warm"']],
    ['site/a/t', '', []],
    ['site/a/t', 'unavailable', []],
    ['elsewhere', '1', []],
  ])('on %s, %j gives its readings', async (topic, payload, readings) => {
    const broker = await intakeOf(site);
    expect(broker.send(payload, { topic })).toEqual(readings);
    expect(broker.rejections).toEqual([]);
  });

  test.each([
    ['[{"device":"a","t":1},{"device":"b","t":2}]', ['a.t=1', 'b.t=2']],
    ['{"t":1}\n{"h":2}\n', ['t=1', 'h=2']],
    ['\ufeff{"t":1}\0', ['t=1']],
    ['{"device":"a","property":"CO2","value":600}', ['a.co2=600']],
    ['{"__proto__":1,"constructor":2}', ['proto=1', 'constructor=2']],
    ['{"date":"2026-03-10","time":"12:59:00","t":1}', ['t=1 @11:59:00']],
    ['{"date":"Tuesday","unit":7}', ['date="Tuesday"', 'unit=7']],
    ['t:1\r\nh:2', ['t=1', 'h=2']],
  ])('%j gives its readings', async (payload, readings) => {
    expect((await intakeOf()).send(payload)).toEqual(readings);
  });

  test.each([
    ['hello there', /holds no reading/],
    ['', /empty/],
    ['@prefix : <http://example.org/> . :a :b 1 .', /format: turtle/],
    [Buffer.from([0xff, 0xfe, 0x80]), /not UTF-8/],
  ])('%j, when posted, is rejected with its cause', async (payload, reason) => {
    const server = await intakeOf();
    server.send(payload);
    expect(server.receipt).toMatchObject({ fate: 'rejected', detail: expect.stringMatching(reason) });
  });
});

test.each([
  ['{"t":4,"time":"13.02.2026 09:00:00"}', { 'time not read': 1 }],
  ['{"t":4,"time":"Tue, 10 Mar 2026 09:00:00 GMT"}', { 'time not read': 1 }],
  ['10/03/2026 09:00:00 t: 4', { 'time not read': 1 }],
  ['09:00:00.250 -> t: 4', {}],
])('the time of %j gives way to the arrival, and counts as %j', async (message, reasons) => {
  const source = await intakeOf();
  expect(source.send(message)).toEqual(['t=4']);
  expect(source.reasons()).toEqual(reasons);
});

test.each(['--', '-', 'None'])(
  '"%s" is a failed reading of a number, and a state of a text',
  async (mark) => {
    const source = await intakeOf();
    source.send({ t: 4, error: 'jam' });
    expect(source.send({ t: mark, error: mark })).toEqual([`error="${mark}"`]);
    expect(source.failed).toEqual(['t']);
  },
);
