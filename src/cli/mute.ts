import { callDaemon } from '../host/control-socket.js';
import type { Mute } from '../delivery/sink-router.js';
import type { MuteAnswer } from '../requests/mute.js';
import { Problem } from '../model/problem.js';
import { terminalText } from '../model/terminal-text.js';
import { byOption, configOption, durationArgument, jsonOption, print, settingsFor } from './command.js';
import type { Command, ConfigFlag, JsonFlag } from './command.js';
import { warn } from './text.js';

interface Flags extends ConfigFlag, JsonFlag {
  readonly device?: string;
  readonly by?: string;
  readonly for?: number;
}

export function define(command: Command): void {
  command
    .argument('<rule>', "a rule or alert, or `gateway` for the gateway's faults")
    .option('--device <name>', "only this device's events")
    .option('--for <duration>', 'end by itself after this long, as in 2h', durationArgument)
    .addOption(byOption())
    .addOption(configOption())
    .addOption(jsonOption())
    .action(async (rule: string, flags: Flags) => {
      if (flags.for === 0)
        throw new Problem('--for must be longer than 0s; to end a mute, use `retegate unmute`');
      const { state } = await settingsFor(flags);
      const mute = await callDaemon<MuteAnswer>(state, 'mute', {
        rule,
        device: flags.device,
        duration: flags.for,
        by: flags.by,
      });
      if (mute.warning) warn(`warning: ${mute.warning}`);
      const end = muteJson(mute).until ?? '`retegate unmute`';
      await print(flags.json ? JSON.stringify(muteJson(mute)) : `muted ${muteSubject(mute)} until ${end}`);
    });
}

export function muteSubject({ rule, device }: Mute): string {
  return terminalText(device === undefined ? rule : `${rule} for ${device}`);
}

export function muteJson({ rule, device, until }: Mute) {
  return { rule, device, until: until === undefined ? undefined : new Date(until).toISOString() };
}
