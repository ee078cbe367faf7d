import type { TestReport } from '../delivery/messages/test-message.js';
import { callDaemon, DaemonNotRunning } from '../host/control-socket.js';
import { terminalText } from '../model/terminal-text.js';
import { configOption, jsonOption, print, settingsFor } from './command.js';
import type { Command, ConfigFlag, JsonFlag } from './command.js';

interface Flags extends ConfigFlag, JsonFlag {
  readonly device?: string;
  readonly force?: boolean;
}

export function define(command: Command): void {
  command
    .argument('<sink>', 'the sink to try')
    .option('--device <name>', 'the device that the message is about (default: test)')
    .option('--force', 'send it even if it may switch something')
    .addOption(configOption())
    .addOption(jsonOption())
    .action(async (sink: string, flags: Flags) => {
      const { state, file } = await settingsFor(flags);
      const request = { sink, device: flags.device, force: flags.force };
      const report = await callDaemon<TestReport>(state, 'notify', request).catch(async (error: unknown) => {
        if (!(error instanceof DaemonNotRunning)) throw error;
        return (await import('../daemon/notify-stopped.js')).notifyStopped(file, request);
      });
      const { taken, answer } = report;
      const text = `sink "${sink}" ${taken ? 'took' : 'did not take'} the test message${answer ? `: ${answer}` : ''}`;
      await print(flags.json ? JSON.stringify(report) : terminalText(text));
      if (!taken) process.exitCode = 1;
    });
}
