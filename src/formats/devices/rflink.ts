/** RFLink's 433 MHz receiver: `20;COUNT;PROTOCOL;ID=…;KEY=VALUE;`. The device is `PROTOCOL/ID/SWITCH`, less what it lacks. */
import { eachLine } from '../each-line.js';
import { reject, type Decoded, type Format, type Sample } from '../format.js';

type Reader = (text: string) => number | undefined;

const hex: Reader = (text) => (/^[\da-f]{1,8}$/i.test(text) ? parseInt(text, 16) : undefined);
const decimal: Reader = (text) => (/^\d{1,10}$/.test(text) ? Number(text) : undefined);
const tenths: Reader = (text) => (hex(text) ?? NaN) / 10;
const SIGN = 0x8000;
const signedTenths: Reader = (text) => {
  const bits = hex(text) ?? NaN;
  return (bits >= SIGN ? SIGN - bits : bits) / 10;
};
const compassPoint: Reader = (text) => (decimal(text) ?? NaN) * 22.5;

const FIELDS = new Map(
  (
    [
      ['TEMP WINTMP WINCHL', signedTenths, 'Cel'],
      ['HUM', decimal, '%'],
      ['BARO', hex, 'hPa'],
      ['LUX', hex, 'lx'],
      ['RAIN RAINTOT RAINRATE', tenths, 'mm'],
      ['WINSP AWINSP', tenths, 'km/h'],
      ['WINGS', hex, 'km/h'],
      ['WINDIR', compassPoint, 'deg'],
      ['WATT', hex, 'W'],
      ['KWATT', hex, 'kW'],
      ['UV RGBW', hex, undefined],
    ] as const
  ).flatMap(([keys, read, unit]) => keys.split(' ').map((key) => [key, { read, unit }] as const)),
);

const MOST_FIELDS = 64;

function decodeLine(line: string): Decoded {
  const [kind, , protocol, ...pairs] = line.split(';', MOST_FIELDS);
  if (kind === '10') return { dropped: 'command' };
  if (kind !== '20' || !line.endsWith(';'))
    reject('wrong shape', 'an RFLink line begins with "20;" and ends in ";", and this does not');
  const fields = new Map(pairs.map((pair) => pair.split('=', 2) as [string, string | undefined]));
  // The banner, and the answers to commands, name no sender.
  if (!fields.has('ID')) return { dropped: 'reply' };
  const device = [protocol, fields.get('ID'), fields.get('SWITCH')].filter(Boolean).join('/');
  const samples = [...fields].flatMap(([name, text]): Sample[] => {
    if (text === undefined || name === 'ID' || name === 'SWITCH') return [];
    const field = FIELDS.get(name);
    return [{ device, name, value: field ? field.read(text) : text, unit: field?.unit }];
  });
  return { samples };
}

export const format: Format = { decode: (text, context) => eachLine(text, context, decodeLine) };
