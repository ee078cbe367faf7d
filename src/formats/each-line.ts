import {
  reject,
  Rejection,
  rejectOverLimit,
  type DecodeContext,
  type Decoded,
  type Remark,
  type Sample,
} from './format.js';

export const LINE_END = /\r\n?|\n/;

/** Decodes each line of a message, and joins the samples. Faulty lines reject the message only if no line has a sample. */
export function eachLine(
  text: string,
  context: DecodeContext,
  decodeLine: (line: string, context: DecodeContext) => Decoded,
): Decoded {
  if (!LINE_END.test(text)) return decodeLine(text, context);
  const { limits } = context;
  const lines = text.split(LINE_END, limits.values + 1);
  if (lines.length > limits.values) rejectOverLimit('values', 'the message has too many lines', limits);
  const samples: Sample[] = [];
  let fault: Remark | undefined;
  let faults = 0;
  let nothing: Decoded = { dropped: 'empty' };
  for (const [index, line] of lines.entries()) {
    if (line.trim() === '') continue;
    try {
      const decoded = decodeLine(line.trim(), context);
      if ('samples' in decoded) for (const sample of decoded.samples) samples.push(sample);
      else nothing = decoded;
    } catch (error) {
      if (!(error instanceof Rejection)) throw error;
      fault ??= { reason: error.reason, detail: `line ${index + 1}: ${error.detail}` };
      faults++;
    }
    if (samples.length > limits.values) rejectOverLimit('values', 'the message has too many values', limits);
  }
  if (samples.length > 0) return { samples, remark: fault && { ...fault, count: faults } };
  return fault ? reject(fault.reason, fault.detail) : nothing;
}
