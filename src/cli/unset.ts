import { byOption, configOption, jsonOption, type Command } from './command.js';
import { requestSetting, type SettingFlags } from './set.js';

export function define(command: Command): void {
  command
    .argument('<device>', 'a device that is listed or has been heard')
    .argument('<tag>', 'the name of the tag, as in limit')
    .addOption(byOption())
    .addOption(configOption())
    .addOption(jsonOption())
    .action((device: string, tag: string, flags: SettingFlags) =>
      requestSetting('unset', { device, tag }, flags),
    );
}
