/**
 * The file `w1_slave` of Linux's driver for 1-Wire thermometers. Its first line has the probe's nine bytes and the
 * verdict on their CRC. Its second ends in the temperature, in thousandths of a degree, even if that verdict was NO.
 */
import { reject, type Format } from '../format.js';

const W1_SLAVE = /^((?:[\da-f]{2} ){9}): crc=[\da-f]{2} (YES|NO)\s+(?:[\da-f]{2} ){9}t=(-?\d{1,9})$/i;

function failureOf(bytes: readonly string[], verdict: string, thousandths: number): string | undefined {
  if (verdict !== 'YES') return 'failed its CRC';
  // Zeros have a good CRC.
  if (bytes.every((byte) => byte === '00')) return 'read only zeros, as when the data wire is held low';
  // Byte 6 is 0c at power-on, and 10 once a DS18B20 has truly measured 85 °C.
  if (thousandths === 85_000 && bytes[6] === '0c')
    return 'read 85 °C, the value of a probe that has just had its power back';
  if (bytes[0] === 'ff' && bytes[1] === '07')
    return 'read 127.9 °C, the value of a probe with too little power to measure';
  return undefined;
}

/** The temperature in °C, or why there is none. It gives `undefined` for any other text than that file's. */
export function readW1(text: string): { value: number | null; failure?: string | undefined } | undefined {
  const [, bytes, verdict, digits] = W1_SLAVE.exec(text) ?? [];
  if (bytes === undefined) return undefined;
  const failure = failureOf(bytes.toLowerCase().split(' ', 9), verdict!, Number(digits));
  return { value: failure ? null : Number(digits) / 1000, failure };
}

export const format: Format = {
  decode(text) {
    const read =
      readW1(text) ??
      reject('not w1', 'it is not the two lines of a 1-Wire thermometer; read its file w1_slave');
    return { samples: [{ name: 'temperature', unit: 'Cel', ...read }] };
  },
};
