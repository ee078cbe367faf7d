import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, describe, expect, test } from 'vitest';
import { readTable } from '../../../src/formats/table/table.js';
import { readValue } from '../../../src/formats/value.js';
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
    const known = message.samples?.filter(({ value }) => readValue(value) !== undefined);
    const values = known?.map(({ name, value, unit = '' }) => `${name}=${readValue(value)}${unit}`).sort();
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
