import { Option } from 'commander';
import type { ResendReport } from '../delivery/resend.js';
import { callDaemon } from '../host/control-socket.js';
import { configOption, jsonOption, print, settingsFor } from './command.js';
import type { Command, ConfigFlag, JsonFlag } from './command.js';
import { counted } from './text.js';

interface Flags extends ConfigFlag, JsonFlag {
  readonly all?: boolean;
  readonly discard?: boolean;
}

export function define(command: Command): void {
  command
    .argument('<sink>', 'a sink that has set events aside')
    .option('--all', 'also send those whose place a later event has taken')
    .addOption(new Option('--discard', 'delete them, and send none').conflicts('all'))
    .addOption(configOption())
    .addOption(jsonOption())
    .action(async (sink: string, flags: Flags) => {
      const { state } = await settingsFor(flags);
      const choice = flags.discard ? 'discard' : flags.all ? 'all' : 'current';
      const report = await callDaemon<ResendReport>(state, 'resend', { sink, choice });
      await print(flags.json ? JSON.stringify(report) : reportText(sink, report));
    });
}

function reportText(sink: string, { queued, outdated, discarded }: ResendReport): string {
  const lines = [
    queued > 0 && `queued ${counted(queued, 'event')} again for sink "${sink}"`,
    outdated > 0 &&
      `left ${counted(outdated, 'event')} set aside that could undo a later one; use --all to send, or --discard to delete`,
    discarded > 0 && `discarded ${counted(discarded, 'event')} of sink "${sink}"`,
  ];
  return lines.filter(Boolean).join('\n') || `sink "${sink}" has nothing set aside`;
}
