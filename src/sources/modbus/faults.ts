import type { Remark } from '../../formats/format.js';
import { HungUp } from '../../transport/modbus/tcp.js';
import { errorText } from '../../transport/outage.js';
import type { Read } from './register-map.js';

export const TIMED_OUT = 'Modbus time-out';

/** The exception code with which a unit answered, if it did. */
export const exceptionOf = (error: unknown) => (error as { modbusCode?: number }).modbusCode;

/** Words the failure of a request about the registers of `read`. */
export function explain(error: unknown, id: number, read: Read, verb: 'for' | 'to write'): Remark {
  const code = exceptionOf(error);
  const text = errorText(error);
  const asked = `unit ${id}, asked ${verb} ${read.registers.map(([name]) => name).join(', ')} (${read.table} ${read.address}),`;
  if ((error as { errno?: unknown }).errno === 'ETIMEDOUT')
    return {
      reason: TIMED_OUT,
      detail: `${asked} did not answer; check its id, its wiring, \`baud\` and \`parity\``,
    };
  if (error instanceof HungUp)
    return { reason: 'Modbus hang-up', detail: `${asked} did not answer: ${text}` };
  if (code !== undefined) {
    const remedy = code <= 2 ? '; check `table` and `address`, which counts from 0' : '';
    return { reason: 'Modbus exception', detail: `${asked} answered with ${text}${remedy}` };
  }
  return text === 'CRC error'
    ? {
        reason: 'Modbus CRC error',
        detail: `${asked} gave a damaged answer; check the bus's termination and ground`,
      }
    : { reason: 'Modbus bad reply', detail: `${asked} gave an answer that does not fit: ${text}` };
}
