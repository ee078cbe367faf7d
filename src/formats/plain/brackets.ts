/** Sketches put brackets round pairs, as in `<temp:4.5,hum:80>` and `temp:4.5 [rssi:-45]`. */

const OPENERS = '([<{';
const CLOSERS = ')]>}';
/** A quoted text, the start of a value that is in brackets, a bracket, a letter, or the end of a label. */
const TOKEN = /"[^"]*"|[:=] ?[([<{]|=>|->|[()[\]<>{}:=]|\p{L}+/gu;

interface Opening {
  readonly at: number;
  readonly closer: string;
  holds: 'nothing' | 'label' | 'pair' | 'value';
}

/** Takes away the brackets that hold pairs. Those of a unit or of a value stay. */
export function withoutPairBrackets(line: string): string {
  if (!/[)\]>}]/.test(line)) return line;
  const characters = line.split('');
  const open: Opening[] = [];
  for (const { 0: token, index } of line.matchAll(TOKEN)) {
    const inner = open.at(-1);
    if (inner?.holds === 'label' && /^[:=]/.test(token)) inner.holds = 'pair';
    if (inner?.holds === 'nothing' && /^\p{L}/u.test(token)) inner.holds = 'label';
    const closer = CLOSERS[OPENERS.indexOf(token.at(-1)!)];
    if (closer) open.push({ at: index, closer, holds: token.length > 1 ? 'value' : 'nothing' });
    else if (token === inner?.closer && open.pop()!.holds === 'pair')
      [characters[inner.at], characters[index]] = [' ', '\t'];
  }
  return characters.join('');
}
