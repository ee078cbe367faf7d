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

/** So many letters and digits of a secret in a row give it away, though the rest was cut off or spelt another way. */
const FRAGMENT = 12;
const WORD = /[\w-]+/g;
/** A word, and the mark that follows it if the text was cut there. */
const WORD_AND_CUT = /[\w-]+(?=(…|\.\.\.)|)/g;

const hex = (character: string) => character.charCodeAt(0).toString(16).padStart(4, '0');
const inHtml = (text: string, apostrophe: string) =>
  text.replace(
    /[&<>"']/g,
    (sign) => ({ '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' })[sign] ?? apostrophe,
  );

/** A server that quotes a request may decode a value, and escape it again as a URL, a form, JSON or HTML does. */
function spellingsOf(value: string): string[] {
  return [value, unescape(value)].flatMap((text) => {
    const bytes = Buffer.from(text);
    const [json, inUrl] = [JSON.stringify(text).slice(1, -1), encodeURI(bytes.toString())];
    const inUrls = [inUrl, inUrl.replaceAll('%20', '+'), escape(text), escape(inUrl)];
    return [
      ...[text, text.toLowerCase(), bytes.toString('latin1'), bytes.toString('base64')],
      ...[text.replaceAll('&', '&amp;'), inHtml(text, '&#39;'), inHtml(text, '&#x27;')],
      ...[json, json.replaceAll('/', '\\/')],
      ...[/[^ -~]/g, /[&<>]/g].map((signs) => json.replace(signs, (sign) => `\\u${hex(sign)}`)),
      ...inUrls.flatMap((url) => [url, url.replace(/%../g, (code) => code.toLowerCase())]),
    ];
  });
}

function* fragmentsOf(word: string): Generator<string> {
  for (let at = 0; at + FRAGMENT <= word.length; at++) yield word.slice(at, at + FRAGMENT);
}

/** Hides each word that holds a fragment of a secret's long word, or that was cut off within the beginning of one. */
function fragmentRedactor(secrets: readonly Secret[]): Redact {
  const [fragments, beginnings] = [new Map<string, string>(), new Map<string, string>()];
  for (const { value, label } of secrets)
    for (const word of value.toLowerCase().match(WORD) ?? []) {
      for (const fragment of fragmentsOf(word)) fragments.set(fragment, label);
      for (let length = SHORTEST; length < FRAGMENT && word.length >= FRAGMENT; length++)
        beginnings.set(word.slice(0, length), label);
    }
  return (text) =>
    text.replace(WORD_AND_CUT, (word, cut: string | undefined) => {
      const lower = word.toLowerCase();
      for (const fragment of fragmentsOf(lower)) if (fragments.has(fragment)) return fragments.get(fragment)!;
      return (cut && beginnings.get(lower)) ?? word;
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
  const hideFragments = fragmentRedactor(secrets);
  // Only the text around a secret is searched further, so that its label is left whole.
  const hide = (text: string): string => {
    const found = known.find(([spelling]) => text.includes(spelling));
    return found ? text.split(found[0]).map(hide).join(found[1]) : hideFragments(text);
  };
  return (text) => hide(text).replace(URL_PASSWORD, '$1***@');
}
