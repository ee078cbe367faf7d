/** The lines that give away a device whose values `auto` would misread, or take unchecked. */
import { reject } from '../format.js';

export const SIGNATURES = {
  dsmr: {
    what: "a smart meter's P1 telegram",
    line: /^(?:\d{1,3}-\d{1,3}:\d+\.\d+\.\d+(?:\*255)?\(|\/[A-Z][A-Za-z]{2}\d\S|![\dA-F]{4}$|\(\d{5}\.\d{3}\)$)/,
  },
  // Its other lines are a name, a tab and a value, as any sketch may print. The checksum is one byte, even a space.
  vedirect: {
    what: "Victron's VE.Direct",
    line: /^(?:Checksum(?:\t[^]?(?::[\dA-F]+)?)?|:A[\dA-F]{8,})$/,
  },
  rflink: { what: 'a line of an RFLink receiver', line: /^20;[\dA-F]{2};(?:[^;=]+;ID=|[^;]*RFLink)/i },
} as const;

const ALL = Object.entries(SIGNATURES);

export function rejectIfSigned(line: string): void {
  for (const [name, { what, line: signature }] of ALL)
    if (signature.test(line))
      reject('wrong format', `it looks like ${what}, for which the source needs \`format: ${name}\``);
}
