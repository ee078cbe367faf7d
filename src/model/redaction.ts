import { escape, unescape } from 'node:querystring';

/** Takes the secrets out of a text that is about to be logged, stored, shown or sent. */
export type Redact = (text: string) => string;

export interface Secret {
  readonly value: string;
  /** What is shown in its place. */
  readonly label: string;
}

/** A shorter value would be found all over ordinary words. */
const SHORTEST = 4;
const URL_PASSWORD = /(\/\/[^\s/:@]{0,256}:)[^\s/"]{0,256}@/g;

/** A server that quotes a request may decode a value, and escape it again as a URL, a form, JSON or HTML does. */
function spellingsOf(value: string): string[] {
  return [value, unescape(value)].flatMap((text) => {
    const [json, inUrl] = [JSON.stringify(text).slice(1, -1), encodeURI(Buffer.from(text).toString())];
    const inUrls = [inUrl, inUrl.replaceAll('%20', '+'), escape(text), escape(inUrl)];
    return [text, text.replaceAll('&', '&amp;'), json, json.replaceAll('/', '\\/'), ...inUrls];
  });
}

/** Besides `secrets`, it hides the password of any URL. */
export function redactor(secrets: readonly Secret[]): Redact {
  const labels = new Map(
    secrets.flatMap(({ value, label }) =>
      value.length < SHORTEST ? [] : spellingsOf(value).map((spelling) => [spelling, label] as const),
    ),
  );
  // Longest first, so that a secret which holds another is hidden whole.
  const known = [...labels].sort(([a], [b]) => b.length - a.length);
  return (text) =>
    known
      .reduce((rest, [spelling, label]) => rest.split(spelling).join(label), text)
      .replace(URL_PASSWORD, '$1***@');
}
