import type { Sample } from '../../formats/format.js';
import {
  holdsBits,
  REGISTER_WIDTHS,
  type Register,
  type RegisterTable,
  type RegisterType,
} from './options.js';

/** One request: a run of registers or bits with no gap. */
export interface Read {
  readonly table: RegisterTable;
  readonly address: number;
  count: number;
  readonly registers: [name: string, register: Register][];
}

// The protocol allows 125 registers, but many meters take far fewer.
const LONGEST_READ = 32;

const widthOf = ({ table, type = 'uint16' }: Register) => (holdsBits(table) ? 1 : REGISTER_WIDTHS[type]);

/** Joins neighbours into one request. It never reads across a gap, which many devices answer with an exception. */
export function planReads(registers: Readonly<Record<string, Register>>): Read[] {
  const reads: Read[] = [];
  const sorted = Object.entries(registers).sort(
    ([, a], [, b]) => a.table.localeCompare(b.table) || a.address - b.address,
  );
  for (const [name, register] of sorted) {
    const { table, address } = register;
    const end = address + widthOf(register);
    const last = reads.at(-1);
    if (last?.table === table && address <= last.address + last.count && end - last.address <= LONGEST_READ) {
      last.count = Math.max(last.count, end - last.address);
      last.registers.push([name, register]);
    } else {
      reads.push({ table, address, count: end - address, registers: [[name, register]] });
    }
  }
  return reads;
}

const DECODERS: Record<RegisterType, (bytes: Buffer) => number> = {
  uint16: (bytes) => bytes.readUInt16BE(),
  int16: (bytes) => bytes.readInt16BE(),
  uint32: (bytes) => bytes.readUInt32BE(),
  int32: (bytes) => bytes.readInt32BE(),
  float32: (bytes) => shortestDecimal(bytes.readFloatBE()),
  uint64: (bytes) => Number(bytes.readBigUInt64BE()),
  int64: (bytes) => Number(bytes.readBigInt64BE()),
  float64: (bytes) => bytes.readDoubleBE(),
};

/** The shortest decimal that gives this float32: 230.1, and not the 230.10000610351562 of its double. */
function shortestDecimal(single: number): number {
  for (let digits = 1; digits < 9; digits++) {
    const short = Number(single.toPrecision(digits));
    if (Math.fround(short) === single) return short;
  }
  return single;
}

/** `data` is the reply to `read`, without its byte count. */
export function decodeRead(read: Read, data: Buffer, device: string): Sample[] {
  return read.registers.map(([name, register]) => {
    const { table, type = 'uint16', scale, unit } = register;
    const offset = register.address - read.address;
    if (holdsBits(table))
      return { device, name, unit, value: ((data.readUInt8(offset >> 3) >> (offset & 7)) & 1) === 1 };
    const bytes = Buffer.from(data.subarray(offset * 2, (offset + widthOf(register)) * 2));
    if (register.word_order === 'low-first') bytes.reverse().swap16();
    const raw = DECODERS[type](bytes);
    // Rounding sheds the binary noise of a decimal scale: 3 × 0.1 is 0.3.
    return { device, name, unit, value: scale === undefined ? raw : Number((raw * scale).toPrecision(15)) };
  });
}
