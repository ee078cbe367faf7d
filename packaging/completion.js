// Shell completion, from the same definitions as `--help`. It is static, since starting Node at each Tab is slow on a Pi.

/** The names that a command gives to values which are paths. */
const PATH = /\b(?:files?|folders?|dir|path|port)\b/;

const takesValue = (option) => option.required || option.optional;
const takesPath = (option) => PATH.test(option.flags.replace(/^[^<[]*/, ''));
const spellings = (option) => [option.short, option.long].filter(Boolean);
const optionsOf = (command) => command.createHelp().visibleOptions(command);
const pathArgument = (command) => command.registeredArguments.some((each) => PATH.test(each.name()));

export function bashCompletion(program) {
  const values = program.commands.flatMap((command) =>
    command.options.filter(takesValue).map((option) => {
      const pattern = spellings(option).map((flag) => `'${command.name()} ${flag}'`);
      const words = option.argChoices?.join(' ') ?? '';
      return `    ${pattern.join(' | ')}) ${takesPath(option) ? 'paths=1' : `words='${words}'`} ;;`;
    }),
  );
  const flags = program.commands.map((command) => {
    const words = optionsOf(command).map((option) => option.long);
    const paths = pathArgument(command) ? '; [[ $current == -* ]] || paths=1' : '';
    return `    '${command.name()} '*) words='${words.join(' ')}'${paths} ;;`;
  });
  const names = program.commands.map((command) => command.name()).join(' ');
  return `_retegate() {
  local current=$2 previous=$3 words='' paths=''
  case "\${COMP_WORDS[1]} $previous" in
${values.join('\n')}
${flags.join('\n')}
    'help help') words='${names}' ;;
  esac
  if ((COMP_CWORD == 1)); then words='${names} help --help --version' paths=''; fi
  COMPREPLY=()
  if [[ $paths ]]; then compopt -o default; else mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current"); fi
}
complete -F _retegate retegate
`;
}

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

function zshOption(option) {
  const action = option.argChoices ? `(${option.argChoices.join(' ')})` : takesPath(option) ? '_files' : ' ';
  const description = option.description.replace(/[[\]:\\]/g, '\\$&');
  const value = takesValue(option) ? `:${option.name()}:${action}` : '';
  return spellings(option).map((flag) => quoted(`*${flag}[${description}]${value}`));
}

export function zshCompletion(program) {
  const commands = program.commands.map((command) => quoted(`${command.name()}:${command.description()}`));
  const branches = program.commands.map((command) => {
    const specs = [
      ...optionsOf(command).flatMap(zshOption),
      ...(pathArgument(command) ? ["'*:path:_files'"] : []),
    ];
    return `  ${command.name()}) _arguments ${specs.join(' ')} ;;`;
  });
  return `#compdef retegate
if ((CURRENT == 2)); then
  local -a names=(${commands.join(' ')})
  _describe command names
  return
fi
shift words
((CURRENT--))
case $words[1] in
${branches.join('\n')}
esac
`;
}
