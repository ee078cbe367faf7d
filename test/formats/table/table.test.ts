import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { readTable } from '../../../src/formats/table/table.js';
import { readPlainValue } from '../../../src/formats/value.js';
import { Problem } from '../../../src/model/problem.js';

const folder = mkdtempSync(join(tmpdir(), 'retegate-table-'));
afterAll(() => rmSync(folder, { recursive: true }));

async function rowsOf(content, options = {}, progress = undefined) {
  const path = join(folder, 'shed.log');
  writeFileSync(path, content);
  const rows = [];
  for await (const row of readTable(path, { timezone: 'Europe/Berlin', ...options }, progress))
    rows.push(row);
  return rows;
}

/** A row as `13T11:00:00 shed temp=4.5Cel`, in UTC and without the usual year and month. */
async function read(content, options) {
  return (await rowsOf(content, options)).map(({ time, message }) => {
    const known = message.samples?.filter(({ value }) => readPlainValue(value) !== undefined);
    const values = known
      ?.map(({ name, value, unit = '' }) => `${name}=${readPlainValue(value)}${unit}`)
      .sort();
    return [
      new Date(time).toISOString().replace(/^2026-03-|(\.000)?Z$/g, ''),
      message.device,
      ...(values ?? [message.fault.reason]),
    ].join(' ');
  });
}

const CLEAN = 'time,Temp (°C),light\n2026-03-13 12:00:00,4.5,1200\n2026-03-13 13:30:00,-1.25,7\n';
const READINGS = ['13T11:00:00 shed light=1200 temp=4.5Cel', '13T12:30:00 shed light=7 temp=-1.25Cel'];
const [HEADER, FIRST, SECOND] = CLEAN.split('\n');
const german = CLEAN.replaceAll(',', ';').replaceAll('.', ',');

describe('a table gives the same readings', () => {
  test.each([
    ['when it is clean', CLEAN],
    ['with a byte-order mark and CRLF', `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`],
    ['with CR alone', CLEAN.replaceAll('\n', '\r')],
    ['in Windows-1252', Buffer.from(CLEAN, 'latin1')],
    ['in UTF-16 with tabs', Buffer.from(`\ufeff${CLEAN.replaceAll(',', '\t')}`, 'utf16le')],
    ['in big-endian UTF-16 with no mark', Buffer.from(CLEAN, 'utf16le').swap16()],
    ['with bars', CLEAN.replaceAll(',', ' | ')],
    [
      'in columns of spaces',
      'time   Temp(°C) light\n2026-03-13 12:00:00   4.5  1200\n2026-03-13 13:30:00 -1.25     7\n',
    ],
    ['with semicolons and decimal commas', german],
    ['with a line that names the separator', `sep=;\n${german}`],
    ['with points between thousands', german.replace('1200', '1.200')],
    ['with commas between thousands', CLEAN.replace('1200', '"1,200"')],
    ['with quoted decimal commas', CLEAN.replace(/(-?\d+)\.(\d+)/g, '"$1,$2"')],
    ['with quotes after spaces', CLEAN.replace(/[^,\n]+/g, '"$&"').replaceAll(',', ', ')],
    ['with a true minus and units in cells', CLEAN.replace('-1.25', '−1.25 °C')],
    ['under a title', `Cold room, north\n\n${CLEAN}`],
    ['under details that hold dates', `Logger,T-100,\nExported,2026-03-14 08:00,\n,,\n${CLEAN}`],
    ['with its header as a comment', `# started 2026-03-13\n# ${CLEAN}`],
    [
      'under details that name a time',
      `Start time: today,Minimum,Maximum\n${CLEAN.replace('light', 'light ()')}`,
    ],
    [
      'as R writes it with spaces',
      `"time" "Temp (°C)" "light"\n"1" ${FIRST}\n"2" ${SECOND}`.replaceAll(',', ' '),
    ],
    ['with a row of units', `time,Temp,light\n,°C,\n${FIRST}\n${SECOND}`],
    [
      'as a Campbell logger writes it',
      `"TOA5","CR1000"\n"TIMESTAMP","Temp","light"\n"TS","Deg C",""\n"","Avg","Smp"\n${FIRST}\n${SECOND}`,
    ],
    ['with empty rows', `${HEADER}\n\n${FIRST}\n,,\n  \n${SECOND}\n,,\n`],
    ['with a separator after each row', `${HEADER}\n${FIRST},\n${SECOND},\n`],
    ['with row labels that have no header', `${HEADER}\n"1",${FIRST}\n"2",${SECOND}`],
    ['in capitals', CLEAN.toUpperCase()],
    ['with the time last', CLEAN.replace(/^([^,]+),(.*)$/gm, '$2,$1')],
    ['with date and time apart', CLEAN.replace('time', 'Date,Time').replaceAll('-13 ', '-13,')],
    ['with the newest row first', `${HEADER}\n${SECOND}\n${FIRST}\n`],
    [
      'when the logger restarts with other columns',
      `${HEADER}\n${FIRST}\ntime,light,Temp (°C)\n2026-03-13 13:30:00,7,-1.25`,
    ],
  ])('%s', async (_, content) => {
    expect(await read(content)).toEqual(READINGS);
  });
});

test.each([
  '2026-03-13T13:30:00+01:00',
  '2026/3/13 13:30',
  '13/03/2026 13:30',
  '3/13/26 1:30:00 PM',
  '3/13/2026 1:30\u202fp.m.',
  '13.03.2026 13:30:00',
  '13-Mar-2026 13:30',
  '13. März 2026 13:30',
  'March 13, 2026 at 1:30 PM',
  'Fri, 13 Mar 2026 12:30:00 GMT',
  'Fri Mar 13 13:30:00 2026',
  'Fri Mar 13 13:30:00 CET 2026',
  'Fri Mar 13 2026 13:30:00 GMT+0100 (Central European Standard Time)',
  '2026-03-13 08:30:00 EDT',
  '13/03/2026 1:30:00 p. m.',
  '13.03.2026 13:30 Uhr',
  '2026/03/13 午後 1:30',
  '20260313T133000',
  '2026-03-13_13.30.00',
  '1773405000',
  '1773405000000',
  '46094.5625',
])('the date may be spelt %j', async (date) => {
  expect(await read(`Time\tv\n${date}\t1\n`)).toEqual(['13T12:30:00 shed v=1']);
});

test('midnight and noon are told apart on a clock of twelve hours', async () => {
  expect(await read('Time (UTC),v\n3/13/26 12:05 AM,1\n3/13/26 12:05 PM,2')).toEqual([
    '13T00:05:00 shed v=1',
    '13T12:05:00 shed v=2',
  ]);
});

test.each([
  ['Time', '1:30p'],
  ['Heure', '13h30'],
  ['Aika', '13.30'],
  ['Time', '1330'],
  ['Time (hhmmss)', '133000'],
  ['Time', '0.5625'],
  ['Time', '1899-12-31 13:30:00'],
  ['Time', '12/30/1899 1:30:00 PM'],
])('beside the date, %s may be spelt %j', async (name, clock) => {
  expect(await read(`Date,${name},v\n2026-03-13,${clock},1\n`)).toEqual(['13T12:30:00 shed v=1']);
});

test.each(['Date,Hour,v\n2026-03-13,13,1', 'MESS_DATUM;v\n2026031313;1'])(
  'an hour alone is a time: %j',
  async (table) => expect(await read(table)).toEqual(['13T12:00:00 shed v=1']),
);

test.each(['Date-Time (EDT),v', 'Time (America/New_York),v', 'Time zone: UTC-04:00\nTime,v'])(
  'the zone of %j wins over the configuration',
  async (header) => expect(await read(`${header}\n2026-03-13 08:30,1`)).toEqual(['13T12:30:00 shed v=1']),
);

test.each([
  [
    'HOBOware',
    '"Plot Title: 20"\n"#","Date Time, GMT-05:00","Temp, °F (LGR S/N: 20, SEN S/N: 20)","Temp, °F (LGR S/N: 20, SEN S/N: 21, LBL: attic)"\n1,03/13/26 07:30:00 AM,71.5,80',
    ['shed temp=71.5[degF] temp_attic=80[degF]'],
  ],
  [
    'Testo',
    'Startzeit: 13.03.2026 13:00:00;;Minimum;Maximum\n\nid;Datum/Uhrzeit;Luft[°C];Feuchte[%rF];\n1;13.03.2026 13:30:00;4,1;60,0;',
    ['shed feuchte=60% id=1 luft=4.1Cel'],
  ],
  [
    'Home Assistant',
    'entity_id,state,last_changed\nsensor.air,4,2026-03-13T12:30:00.000Z\nsensor.rh,60,2026-03-13T12:30:00.000Z',
    ['shed sensor.air=4 sensor.rh=60'],
  ],
  [
    'InfluxDB',
    '#default,_result,,,,,,\n,result,table,_start,_time,_value,_field,device\n,,0,2026-03-01T00:00:00Z,2026-03-13T12:30:00Z,4,air,a',
    ['a air=4'],
  ],
  ['Elitech', 'Time,Air°C,Air%RH\n2026-03-13 13:30,4,60', ['shed air_c=4Cel air_rh=60%']],
  ['Grafana', 'Series;Time;Value\nair;2026-03-13 13:30;4\nrh;2026-03-13 13:30;60', ['shed air=4 rh=60']],
  ['a database', 'ts,device_id,v\n2026-03-13 13:30,a,1\n2026-03-13 13:30,b,--.-', ['a v=1', 'b']],
])('what %s exports keeps its series apart, under their own names', async (_, table, readings) => {
  expect(await read(table)).toEqual(readings.map((reading) => `13T12:30:00 ${reading}`));
});

test('rows from before the clock was set are rejected, and hide neither header nor rows', async () => {
  expect(await read(`time,v\n${'2165/165/165 45:165:85,1\n'.repeat(6)}2026-03-13 13:30,2`)).toEqual([
    ...Array(6).fill('13T12:30:00 shed no time'),
    '13T12:30:00 shed v=2',
  ]);
});

test('a point between thousands is told by a decimal comma, however far down', async () => {
  const rows = await read(`time;v\n${'2026-03-13 13:30;1.013\n'.repeat(300)}2026-03-13 13:30;998,5`);
  expect(rows[0]).toBe('13T12:30:00 shed v=1013');
});

test.each([
  ['a header', 'Time (MM/DD/YYYY hh:mm),v\n03/02/2026 12:00,1', ['02T11:00:00']],
  ['a German header', 'Datum (TT.MM.JJ);Zeit;v\n02.03.26;12:00;1', ['02T11:00:00']],
  ['a header that puts the year first', 'Time [yy/mm/dd],v\n26/03/02 12:00,1', ['02T11:00:00']],
  ['a line above the header', 'Date format: mm.dd.yy\nTime,v\n03.02.26 12:00,1', ['02T11:00:00']],
  ['rows through midnight', 'time,v\n03/02/26 23:50,1\n03/03/26 00:10,1', ['02T22:50:00', '02T23:10:00']],
  ['such rows, newest first', 'time,v\n05/03/26 00:10,1\n04/03/26 23:50,1', ['04T22:50:00', '04T23:10:00']],
  ['such rows, year first', 'time,v\n26/03/13 23:50,1\n26/03/14 00:10,1', ['13T22:50:00', '13T23:10:00']],
  ['a column of times under any name', 'Date,v,Taken\n2026-03-13,1,12:00', ['13T11:00:00']],
  [
    'a year, its day and hhmm',
    'Year,Day,hhmm,v\n2026,72,5,1\n2026,72,2400,1',
    ['12T23:05:00', '13T23:00:00'],
  ],
  ['a column for each part', 'Year;Month;Day;Hour;Min;v\n2026;3;13;12;5;1', ['13T11:05:00']],
])('the time is settled by %s', async (_, table, times) => {
  expect(await read(table)).toEqual(times.map((time) => `${time} shed v=1`));
});

test('a zone name that several zones share is the one that `timezone` is in, or is asked about', async () => {
  const table = 'Date,Time,v\n2026-03-13,06:30 CST,1';
  expect(await read(table, { timezone: 'America/Chicago' })).toEqual(['13T12:30:00 shed v=1']);
  await expect(read(table)).rejects.toThrow(/set `timezone`/);
});

test.each([
  'Timestamp         Dew point  Temp\n2026-03-13 13:30  8.2        19.4',
  'Date       Time   Dew point Temp\n2026-03-13 13:30        8.2 19.4',
  'Date Time  Dew point  Temp\n2026-03-13 13:30  8.2  19.4',
])('an aligned heading may have two words: %j', async (table) => {
  expect(await read(table)).toEqual(['13T12:30:00 shed dew_point=8.2 temp=19.4']);
});

test('a gap in an aligned row does not shift the cells after it', async () => {
  const row = '2026-03-13T12:30Z  1  2\n';
  expect((await read(`time               a  b\n${row}${row}2026-03-13T12:40Z     2`)).at(-1)).toBe(
    '13T12:40:00 shed b=2',
  );
});

test.each([
  ['Sensor ID', ['a', 'b', 'a'], {}],
  ['id', ['41', '187', '41'], {}],
  ['Room', ['a', 'b', 'a'], { deviceFrom: ['room'] }],
])('the column %s names the device', async (name, ids, options) => {
  const rows = ids.map((id, index) => `2026-03-13 13:3${index},${id},1`);
  expect(await read(`time,${name},v\n${rows.join('\n')}`, options)).toEqual(
    ids.map((id, index) => `13T12:3${index}:00 ${id} v=1`),
  );
});

test('sensors are told apart however far down the second one begins', async () => {
  const rows = await read(`time,sensor,v\n${'2026-03-13 13:30,a,1\n'.repeat(300)}2026-03-13 13:31,b,2`);
  expect([rows[0], rows.at(-1)]).toEqual(['13T12:30:00 a v=1', '13T12:31:00 b v=2']);
});

test("an InfluxDB export's tags tell its series apart", async () => {
  const rows = await rowsOf(
    '_time,_value,_field,unit\n2026-03-13T12:30Z,4,t,east\n2026-03-13T12:31Z,9,t,west',
  );
  expect(rows.map(({ message }) => message.samples)).toMatchObject([
    [{ part: 'unit=east' }],
    [{ part: 'unit=west' }],
  ]);
});

test('a column that numbers the rows, or repeats one serial number, names no device', async () => {
  expect(await read('id,time,Serial Number\n1,2026-03-13 13:30,X1\n2,2026-03-13 13:31,X1')).toEqual([
    '13T12:30:00 shed id=1 serial_number=X1',
    '13T12:31:00 shed id=2 serial_number=X1',
  ]);
});

describe('day and month', () => {
  const open = 'time,v\n02/03/2026 12:00,1\n';

  test('are refused where they cannot be told apart, until a flag says', async () => {
    await expect(read(open)).rejects.toThrow(/shed.log:2:1: .*02\/03\/2026.*--date-order dmy/);
    expect(await read(open, { dateOrder: 'dmy' })).toEqual(['02T11:00:00 shed v=1']);
    expect(await read(open, { dateOrder: 'mdy' })).toEqual(['2026-02-03T11:00:00 shed v=1']);
  });

  test('are told apart by a day past the 12th, however far down', async () => {
    const rows = await read(`${open}${'02/03/2026 12:00,1\n'.repeat(5000)}13/03/2026 12:00,2\n`);
    expect([rows[0], rows.at(-1)]).toEqual(['02T11:00:00 shed v=1', '13T11:00:00 shed v=2']);
  });
});

test.each([
  ['time,v\n2026-03-13 12:00,"1,234"\n', {}, /:2:1: .*--decimal/],
  ['time,v\n2026-03-13 12:00,21,5\n', {}, /decimal commas/],
  ['time;v\n13.03.2026 12:00;1.013\n', {}, /:2:1: .*--decimal/],
  ['time;v\n2026-03-13 12:00;998\n2026-03-13 12:10;1.013\n', {}, /:3:1: .*--decimal/],
  ['time,v\n26/03/13 12:00,1\n26/03/14 12:00,1\n', {}, /:3:1: .*--date-order ymd/],
  ['time,v\n03.02.26 01:00 PM,1\n', {}, /--date-order mdy/],
  ['date,time,v\n2026-03-13,noon,1\n2026-03-13,dusk,1\n', {}, /"noon", which is no time of day/],
  ['date,time (s),v\n2026-03-13,100,1\n2026-03-13,200,1\n', {}, /no time of day/],
  ['date,hour,minute,v\n2026-03-13,1,0,1\n2026-03-13,1,30,1\n', {}, /no time of day/],
  ['date,shift,v\n2026-03-13,early,1\n2026-03-13,late,1\n', {}, /fall on its midnight/],
  ['date,read,v\n2026-03-13,13:30 WIB,1\n', {}, /no time of day/],
  ['time,v\n06.03.25 12:00,1\n06.04.25 12:00,1\n', {}, /--date-order mdy/],
  ['time,v\n01/02/2026 09:10,1\n01/03/2026 09:05,1\n', {}, /--date-order mdy/],
  ['Timestamp Dew point Temp\n2026-03-13 13:30 8.2 19.4\n', {}, /headings cannot be matched/],
  ['time,v\n1.77341E+12,1\n', {}, /rounded the times/],
  ['millis,v\n1000,1\n2000,2\n', {}, /no column holds a date/],
  [CLEAN, { timeColumn: 'tim' }, /did you mean "time"/],
  [CLEAN, { timeColumn: 'light' }, /"1200", which is no date/],
  [CLEAN, { encoding: 'klingon' }, /--encoding/],
  [`${CLEAN}2026-03-13 14:00,"4\n`, {}, /quote left open/],
  ['PK\x03\x04', {}, /save or unpack it as CSV/],
])('%j with %j is refused with its cause', async (content, options, reason) => {
  await expect(read(content, options)).rejects.toThrow(reason);
});

test('flags settle the decimal mark, the time column, the device and the encoding', async () => {
  const table = Buffer.from('sent,taken,\xe8\n2026-03-14 12:00,2026-03-13 12:00,"1,234"\n', 'latin1');
  const options = { decimal: 'comma', timeColumn: 'Taken', device: 'a', encoding: 'windows-1250' };
  expect(await read(table, options)).toEqual(['13T11:00:00 a sent=2026-03-14 12:00 č=1.234']);
});

test.each([
  ['UTF-8', Buffer.from('“Küche” €'), Buffer.from('ü'.repeat(40_000))],
  ['Windows-1252', Buffer.from('\x93K\xfcche\x94 \x80', 'latin1'), Buffer.from('\xfc', 'latin1')],
])('%s is recognised however late its first letter beyond ASCII comes', async (_, word, note) => {
  for (const plainRows of [1, 4000]) {
    const start = `time,room\n${'2026-03-13 12:00:00,hall\n'.repeat(plainRows)}2026-03-13 13:00:00,`;
    const rows = await read(Buffer.concat([Buffer.from(start), word, Buffer.from('\n#'), note]));
    expect(rows.at(-1)).toBe('13T12:00:00 shed room=“Küche” €');
  }
});

test('a faulty row costs only itself, and a marked gap is no value', async () => {
  const table = `${HEADER}\n${FIRST}\n${SECOND},9\n2026-03-13 14:00,#DIV/0!,NA\nTotal,3,1207\n`;
  expect(await read(table)).toEqual([
    READINGS[0],
    '13T12:30:00 shed wrong number of values',
    '13T13:00:00 shed',
    '13T13:00:00 shed no time',
  ]);
});

test('the hour that autumn repeats is gone through twice', async () => {
  const hours = async (times) =>
    (await read(`time,v\n${times.map((time) => `2026-10-25 ${time},1`).join('\n')}`)).map((row) =>
      row.slice(11, 16),
    );
  expect(await hours(['02:00', '02:30', '02:00', '02:30', '03:00'])).toEqual([
    '00:00',
    '00:30',
    '01:00',
    '01:30',
    '02:00',
  ]);
  expect(await hours(['01:00', '02:00', '02:00', '03:00'])).toEqual(['23:00', '00:00', '01:00', '02:00']);
});

test('rows that are grouped by device are put in time order', async () => {
  const table =
    'Device,time,v\na,2026-03-13 12:00,1\na,2026-03-13 14:00,2\nb,2026-03-13 13:00,3\nb,2026-03-13 15:00,4\n';
  expect((await read(table)).map((row) => row.slice(12))).toEqual(['a v=1', 'b v=3', 'a v=2', 'b v=4']);
});

test('a table with no header numbers its values, and one with no rows gives nothing', async () => {
  expect(await read(`${FIRST}\n`)).toEqual(['13T11:00:00 shed value_1=4.5 value_2=1200']);
  expect([await read(`${HEADER}\n`), await read('')]).toEqual([[], []]);
});

test('what `export` writes is read back exactly, a message for each time and device', async () => {
  const at = '2026-03-13T12:00:00.250Z';
  const table = `time,device,property,value,unit\n${at},'=a,t,-1.5,Cel\n${at},'=a,note,"'+1,5",\n${at},b,t,NA,C\n${at},b,t,1e-7,\n`;
  expect(await read(table)).toEqual([
    '13T12:00:00.250 =a note=+1,5 t=-1.5Cel',
    '13T12:00:00.250 b t=NAC',
    '13T12:00:00.250 b t=1e-7',
  ]);
});

test('a large table is streamed: its first rows come before its last bytes are read', async () => {
  const path = join(folder, 'large.csv');
  writeFileSync(path, `${HEADER}\n${`${FIRST}\n`.repeat(200_000)}`);
  let share = 0;
  const rows = readTable(path, { timezone: 'UTC' }, (bytes, all) => (share = bytes / all));
  for (let count = 0; count < 10_000; count++) await rows.next();
  await rows.return();
  expect(share).toBeGreaterThan(0);
  expect(share).toBeLessThan(0.5);
});

test.each([
  ['its newest row first', (index, count) => count - 1 - index],
  ['its rows grouped by device', (index, count) => (index * 2 + Math.floor((index * 2) / count)) % count],
])('a table of 3 MB with %s is put in time order', async (_, minuteOf) => {
  const [count, start] = [6000, Date.parse('2026-03-13T00:00Z')];
  const lines = Array.from({ length: count }, (_, index) => {
    const minute = minuteOf(index, count);
    return `${new Date(start + minute * 60_000).toISOString()},${minute},${'x'.repeat(500)}`;
  });
  const rows = await rowsOf(`time,v,note\n${lines.join('\n')}\n`);
  expect(rows.map(({ message }) => message.samples[0].value)).toEqual([...Array(count).keys()]);
});

// There is no clock here: at this length a quadratic step takes minutes, and the test times out as for a hang.
test.each([...'1 :(.-', '1,', '1:', 'a, ', ' (LGR S/N:'])('a long run of %j is got through', async (unit) => {
  const run = `"${unit.repeat(500_000 / unit.length)}!"`;
  const rows = await rowsOf(
    `time,v\n${`${FIRST.slice(0, 19)},1\n`.repeat(3)}${run},${run}\n2026-03-14,${run}\ntime,${run}\n`,
  );
  expect(rows).toHaveLength(5);
});

test('a cut, spliced or damaged table is read or refused, and never crashes the reader', async () => {
  const bytes = Buffer.from(`Title\n${german}${CLEAN}device,date,time\n"a",1/2/26,3:04 PM\n`);
  const place = fc.nat(bytes.length);
  await fc.assert(
    fc.asyncProperty(
      place,
      place,
      fc.uint8Array({ maxLength: 6 }),
      fc.constantFrom(undefined, 'time', '2'),
      async (cut, resume, noise, timeColumn) => {
        const outcome = await rowsOf(Buffer.concat([bytes.subarray(0, cut), noise, bytes.subarray(resume)]), {
          timeColumn,
        }).catch((error) => error);
        if (!(outcome instanceof Problem))
          expect(outcome.map(({ time }) => Number.isFinite(time))).not.toContain(false);
      },
    ),
    { seed: 1, numRuns: 200 },
  );
});

test.each([
  [
    'a blank cell of an aligned table',
    'Date       Time   Air  Soil  Hum\n2026-03-13 12:00  4.5  7.0   80\n2026-03-13 12:05  4.5        81\n2026-03-13 12:10  4.5        82',
    [
      '13T12:00:00 shed air=4.5 hum=80 soil=7',
      '13T12:05:00 shed air=4.5 hum=81',
      '13T12:10:00 shed air=4.5 hum=82',
    ],
  ],
  [
    'a serial number in the first row only',
    'Time,T,Serial Number\n2026-03-13 12:00,4,123\n2026-03-13 12:05,5',
    ['13T12:00:00 shed serial_number=123 t=4', '13T12:05:00 shed t=5'],
  ],
  ['a column of AM and PM', 'Date,Time,AM/PM,T\n3/13/2026,1:05:00,PM,5', ['13T13:05:00 shed t=5']],
  [
    'a start that every row repeats',
    'Start date,Timestamp\n2026-03-01 08:00,2026-03-13 12:00\n2026-03-01 08:00,2026-03-13 12:05',
    ['13T12:00:00 shed start_date=2026-03-01 08:00', '13T12:05:00 shed start_date=2026-03-01 08:00'],
  ],
  [
    'a blank among AM and PM',
    'Time,AM/PM,T\n3/13/2026 1:05,PM,5\n3/13/2026 1:10,,6',
    ['13T13:05:00 shed t=5', '13T13:05:00 shed no time'],
  ],
  ['a length of time', 'Date,Runtime\n2026-03-13,02:30', ['13T00:00:00 shed runtime=02:30']],
  [
    'a column of zones',
    'Time,Zone,T\n2026-03-13 12:00,+02:00,4\n2026-03-13 12:00,Europe/Paris,5',
    ['13T10:00:00 shed t=4', '13T11:00:00 shed t=5'],
  ],
  [
    'places at one time',
    'time,location,t\n2026-03-13 12:00,fridge,4\n2026-03-13 12:00,freezer,-18',
    ['13T12:00:00 fridge t=4', '13T12:00:00 freezer t=-18'],
  ],
  [
    'ids at one time',
    'time,id,t\n2026-03-13 12:00,1,4\n2026-03-13 12:00,2,-18',
    ['13T12:00:00 1 t=4', '13T12:00:00 2 t=-18'],
  ],
])('a table is read rightly with %s', async (_, table, readings) => {
  expect(await read(table, { timezone: 'UTC' })).toEqual(readings);
});

test('two values of a series at one time are warned of', async () => {
  const [, { message }] = await rowsOf('time,t,shelf\n2026-03-13 12:00,4,a\n2026-03-13 12:00,9,b');
  expect(message.samples[0].remark.detail).toMatch(/lines 2 and 3 have one time.*device_from/);
});
