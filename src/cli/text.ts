/** Layout for people. All text passes through `terminalText`, since much of it comes from devices. */
import { terminalText } from '../model/terminal-text.js';

export const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`;

export const warn = (text: string) => void process.stderr.write(`${terminalText(text)}\n`);

export { aligned } from '../model/terminal-text.js';

/** Several lines, such as a rule's text, with their line ends and tabs kept. */
export const terminalLines = (text: string) =>
  text
    .trimEnd()
    .split('\n')
    .map((line) => line.split('\t').map(terminalText).join('\t'));

export const jsonText = (value: unknown) => terminalText(JSON.stringify(value));
