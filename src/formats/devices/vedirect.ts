/** Victron's VE.Direct text protocol: blocks of `CR LF LABEL TAB VALUE`, whose last value is one byte of checksum. */
import { eachBlock } from '../blocks.js';
import { reject, type Format, type Sample } from '../format.js';

const END = /Checksum\t[^]/;
/** A message of the HEX protocol may come in the middle of a block, and is outside its checksum. */
const HEX_MESSAGE = /:[\dA-F]*\n/g;
const FIELD = /^([\w#]{1,32})\t([ -~]{0,64})$/;

/** Each unit, the number by which the device's figure is divided to give it, and its labels. */
const MEASURES = new Map(
  (
    [
      ['mV', 1, 'V V2 V3 VS VM VPV H7 H8 H15 H16'],
      ['mA', 1, 'I I2 I3 IL'],
      ['mA.h', 1, 'CE H1 H2 H3 H6'],
      ['W', 1, 'P PPV H21 H23 DC_IN_P'],
      ['V.A', 1, 'AC_OUT_S'],
      ['Cel', 1, 'T'],
      ['min', 1, 'TTG'],
      ['s', 1, 'H9'],
      ['%', 10, 'SOC DM'],
      ['kW.h', 100, 'H17 H18 H19 H20 H22'],
      ['V', 100, 'AC_OUT_V DC_IN_V'],
      ['A', 10, 'AC_OUT_I DC_IN_I'],
    ] as const
  ).flatMap(([unit, divisor, labels]) =>
    labels.split(' ').map((label) => [label, { unit, divisor }] as const),
  ),
);

const NO_READINGS = new Set(['PID', 'FW', 'FWE', 'SER#', 'HC#', 'BMV']);
const UNKNOWN = '---';
/** `TTG` is -1 while the battery is not discharging. That would pass for a flat one, so it is given as ten days. */
const ENDLESS_MINUTES = 14_400;

/** The lines of a block before its checksum, if that is right. The CR LF that begins a block is often lost in passing. */
function checkedLines(block: string): string[] | undefined {
  const body = block.slice(0, -1).replace(HEX_MESSAGE, '').trimStart();
  if (!body.endsWith('\r\nChecksum\t')) return undefined;
  const sum = Buffer.from(`\r\n${body}${block.at(-1)}`, 'latin1').reduce((all, byte) => all + byte, 0);
  return sum % 256 === 0 ? body.split('\r\n').slice(0, -1) : undefined;
}

function fieldSample(name: string, text: string): Sample {
  if (text === UNKNOWN) return { name, value: null };
  const measure = MEASURES.get(name.toUpperCase());
  if (!measure) return { name, value: /^0x[\dA-F]{1,8}$/i.test(text) ? Number(text) : text };
  const figure = /^[-+]?\d+$/.test(text) ? Number(text) : NaN;
  const value = name === 'TTG' && figure === -1 ? ENDLESS_MINUTES : figure / measure.divisor;
  return { name, value, unit: measure.unit };
}

function decodeBlock(block: string): Sample[] {
  const lines = checkedLines(block) ?? reject('bad checksum', "the block's checksum is wrong or missing");
  return lines.flatMap((line) => {
    // One damaged block in 256 has a right checksum, so its shape counts too.
    const [, label = '', text = ''] =
      FIELD.exec(line) ?? reject('wrong shape', 'a line of the block is no label, tab and value');
    return NO_READINGS.has(label.toUpperCase()) ? [] : fieldSample(label, text);
  });
}

export const format: Format = {
  decode: (bytes) => eachBlock(bytes, END, decodeBlock),
  blockEnd: END,
  // A block that was cut within a label could have a right checksum, and give `VPV` as `V`.
  hasGoodChecksum: (block) => /^(?:\r\n|PID\t)/.test(block) && checkedLines(block) !== undefined,
};
