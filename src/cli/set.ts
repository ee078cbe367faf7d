import type { SettingAnswer } from '../requests/settings.js';
import { callDaemon } from '../host/control-socket.js';
import { Problem } from '../model/problem.js';
import type { Value } from '../model/reading.js';
import { terminalText } from '../model/terminal-text.js';
import { byOption, configOption, durationArgument, jsonOption, print, settingsFor } from './command.js';
import type { Command, ConfigFlag, JsonFlag } from './command.js';
import { warn } from './text.js';

export interface SettingFlags extends ConfigFlag, JsonFlag {
  readonly by?: string;
  readonly for?: number;
}

export function define(command: Command): void {
  command
    .argument('<device>', 'a device that is listed or has been heard')
    .argument('<tag>', 'the name of the tag, as in limit')
    .argument('<value>', 'a number, true, false or a text')
    .option('--for <duration>', 'end by itself after this long, as in 2h', durationArgument)
    .addOption(byOption())
    .addOption(configOption())
    .addOption(jsonOption())
    .action(async (device: string, tag: string, text: string, flags: SettingFlags) => {
      if (flags.for === 0)
        throw new Problem('--for must be longer than 0s; to end a setting, use `retegate unset`');
      await requestSetting('set', { device, tag, value: valueOf(text), duration: flags.for }, flags);
    });
}

/** A code such as `007` or `+4712345678` stays text, since a number would not give it back. */
function valueOf(text: string): Value {
  if (/^(true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  return /^-?(0|[1-9]\d{0,14})(\.\d+)?$/.test(text) ? Number(text) : text;
}

export async function requestSetting(
  request: 'set' | 'unset',
  change: object,
  flags: SettingFlags,
): Promise<void> {
  const { state } = await settingsFor(flags);
  const answer = await callDaemon<SettingAnswer>(state, request, { ...change, by: flags.by });
  const { device, tag, value, until, warning, durable } = answer;
  if (warning) warn(`warning: ${warning}`);
  if (!durable) warn('warning: the disk cannot be written, so a stop would undo this');
  const said = `${tag} of ${device} ${value === undefined ? 'has no value' : `is ${JSON.stringify(value)}`}`;
  await print(flags.json ? JSON.stringify(answer) : terminalText(until ? `${said} until ${until}` : said));
}
