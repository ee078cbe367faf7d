/** HTML in which text cannot become markup: only the literal parts of a `markup` template are taken as they are. */
import { escapeMarkup } from '../../model/markup.js';
import { terminalText } from '../../model/terminal-text.js';

export class Markup {
  constructor(readonly text: string) {}
}

type Content = Markup | string | number | false | undefined | readonly Content[];

function written(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (typeof content === 'object') return content.map(written).join('');
  if (content === false || content === undefined) return '';
  // Marks that reorder text could make a row seem to say something else, on paper as on a terminal.
  return escapeMarkup(terminalText(String(content).replace(/\r?\n|\t/g, ' ')));
}

export const markup = (parts: TemplateStringsArray, ...contents: Content[]) =>
  new Markup(parts.map((part, index) => part + written(contents[index])).join(''));

/** For the inside of a string in a style sheet. */
export const cssText = (text: string) =>
  new Markup(text.replace(/[^\w ,-]/gu, (character) => `\\${character.codePointAt(0)!.toString(16)} `));
