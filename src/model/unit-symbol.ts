import { own } from './json.js';

/** The units that people do not write as their UCUM codes less any brackets. */
const SYMBOLS = {
  Cel: '°C',
  '[degF]': '°F',
  deg: '°',
  'dB[mW]': 'dBm',
  "[in_i'Hg]": 'inHg',
  '[mi_i]/h': 'mph',
};

/** A UCUM code as people write it. */
export const unitSymbol = (code: string): string =>
  own(SYMBOLS, code) ?? code.replace(/_i\]|[[\]]|\.(?=[hA])/g, '').replace(/^u(?=[A-Za-z])/, 'µ');
