import { callDaemon } from '../host/control-socket.js';
import type { Mute } from '../delivery/sink-router.js';
import { byOption, configOption, jsonOption, print, settingsFor } from './command.js';
import type { Command, ConfigFlag, JsonFlag } from './command.js';
import { muteJson, muteSubject } from './mute.js';

export function define(command: Command): void {
  command
    .argument('<rule>', 'a muted rule or alert; those of its alerts that are still open are sent')
    .option('--device <name>', "only this device's mute")
    .addOption(byOption())
    .addOption(configOption())
    .addOption(jsonOption())
    .action(async (rule: string, flags: ConfigFlag & JsonFlag & { device?: string; by?: string }) => {
      const { state } = await settingsFor(flags);
      const subject = { rule, device: flags.device };
      const ended = await callDaemon<Mute[]>(state, 'unmute', { ...subject, by: flags.by });
      if (flags.json) return print(JSON.stringify(ended.map(muteJson)));
      if (ended.length === 0) await print(`there is no mute of ${muteSubject(subject)}`);
      for (const mute of ended) await print(`unmuted ${muteSubject(mute)}`);
    });
}
