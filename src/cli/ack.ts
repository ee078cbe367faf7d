import type { AckAnswer } from '../requests/acknowledge.js';
import { callDaemon } from '../host/control-socket.js';
import { terminalText } from '../model/terminal-text.js';
import { byOption, configOption, jsonOption, print, settingsFor } from './command.js';
import type { Command, ConfigFlag, JsonFlag } from './command.js';
import { warn } from './text.js';

interface Flags extends ConfigFlag, JsonFlag {
  readonly device?: string;
  readonly by?: string;
  readonly note?: string;
}

export function define(command: Command): void {
  command
    .argument('<alert>', 'an alert, or `gateway` for the notices that a device is blind')
    .option('--device <name>', "only this device's alert")
    .option('--note <text>', 'what was done about it, for the record')
    .addOption(byOption())
    .addOption(configOption())
    .addOption(jsonOption())
    .action(async (rule: string, flags: Flags) => {
      const { state } = await settingsFor(flags);
      const { device, by, note } = flags;
      const answer = await callDaemon<AckAnswer>(state, 'ack', { rule, device, by, note });
      if (!answer.durable) warn('warning: the disk cannot be written, so a stop would undo this');
      if (flags.json) return print(JSON.stringify(answer));
      for (const { time, message } of answer.earlier)
        await print(terminalText(`already at ${time}: ${message}`));
      for (const { message = '' } of answer.acknowledged) await print(terminalText(message));
    });
}
