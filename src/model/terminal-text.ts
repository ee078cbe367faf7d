// Control characters, line and paragraph separators, and the marks that reorder the text around them.
const UNPRINTABLE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** Escapes the characters that a terminal would act on. JSON text stays JSON of the same meaning. */
export function terminalText(text: string): string {
  return text.replace(UNPRINTABLE, (character) =>
    character === '\n' ? '\\n' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
