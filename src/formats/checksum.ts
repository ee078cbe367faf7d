/** Returns the text between `$` and `*XX`, if `XX` is the XOR of those bytes, as in NMEA 0183. */
export function checkedBody(sentence: string): string | undefined {
  const star = sentence.length - 3;
  if (star < 1 || !/^[$!]/.test(sentence) || !/^\*[\da-f]{2}$/i.test(sentence.slice(star))) return undefined;
  let sum = 0;
  for (let at = 1; at < star; at++) sum ^= sentence.charCodeAt(at);
  return sum === parseInt(sentence.slice(star + 1), 16) ? sentence.slice(1, star) : undefined;
}

export const hasGoodChecksum = (sentence: string) => checkedBody(sentence) !== undefined;
