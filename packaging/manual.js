// retegate(1), from the same definitions as `--help`.
import { readFileSync } from 'node:fs';

/** A backslash, a hyphen and a line's first character all mean something to roff. */
const roff = (text) =>
  text
    .replaceAll('\\', '\\e')
    .replaceAll('-', '\\-')
    .replace(/`([^`]+)`/g, '\\fB$1\\fR')
    .replace(/^[.']/gm, '\\&$&');

const item = (term, description) => `.TP\n\\fB${roff(term)}\\fR\n${roff(description)}`;

function section(command) {
  const help = command.createHelp();
  return [
    `.SS "${roff(help.commandUsage(command))}"`,
    roff(command.description().replace(/^./, (first) => first.toUpperCase()) + '.'),
    ...help
      .visibleArguments(command)
      .map((each) => item(help.argumentTerm(each), help.argumentDescription(each))),
    ...command.options.map((each) => item(help.optionTerm(each), help.optionDescription(each))),
  ].join('\n');
}

export function manualPage(program) {
  const parts = { version: program.version(), commands: program.commands.map(section).join('\n') };
  const template = readFileSync(new URL('retegate.1.in', import.meta.url), 'utf8');
  return template.replace(/@(version|commands)@/g, (_, name) => parts[name]);
}
