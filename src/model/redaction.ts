import { unescape } from 'node:querystring';

/** Takes the secrets out of a text that is about to be logged, stored, shown or sent. */
export type Redact = (text: string) => string;

export interface Secret {
  readonly value: string;
  /** What is shown in its place. */
  readonly label: string;
}

/** A shorter value would be found all over ordinary words. */
const SHORTEST = 4;
const URL_PASSWORD = /(\/\/[^\s/:@]*:)\S*@/g;

/**
 * A pattern for `value` with its symbols plain, or escaped as in a URL, a form, JSON or HTML, as a server may quote it.
 */
function spellingsOf(value: string): string {
  return unescape(value).replace(/[^a-z\d]/giu, (sign) => {
    const itself = `\\u{${sign.codePointAt(0)!.toString(16)}}`;
    const inUrl = Buffer.from(sign).toString('hex').replace(/../g, '%(?:25)?$&');
    const inJson = `(?:\\\\u[\\da-f]{4}){${sign.length}}`;
    return `(?:\\\\?${itself}|${inUrl}|${inJson}|&#?\\w+;${sign === ' ' ? '|\\+' : ''})`;
  });
}

/** The returned function hides `secrets`, and also the password of any URL. */
export function redactor(secrets: readonly Secret[]): Redact {
  // Longest first, so that a secret which holds another is hidden whole.
  const known = secrets
    .filter(({ value }) => value.length >= SHORTEST)
    .sort((a, b) => b.value.length - a.value.length);
  const pattern = new RegExp(known.map(({ value }) => `(${spellingsOf(value)})`).join('|') || '(?!)', 'giu');
  const labelOf = (_: string, ...groups: unknown[]) => known[groups.findIndex(Boolean)]!.label;
  return (text) => text.replace(pattern, labelOf).replace(URL_PASSWORD, '$1***@');
}
