import { resolve } from 'node:path';
import { backUp } from '../store/backup.js';
import { databasePath } from '../store/database.js';
import { configOption, jsonOption, print, settingsFor } from './command.js';
import type { Command, ConfigFlag, JsonFlag } from './command.js';

export function define(command: Command): void {
  command
    .argument('<file>', 'the file to write; an earlier backup there is replaced')
    .addOption(configOption())
    .addOption(jsonOption())
    .action(async (file: string, flags: ConfigFlag & JsonFlag) => {
      const { state } = await settingsFor(flags);
      const bytes = backUp(state, file);
      if (flags.json) return print(JSON.stringify({ file: resolve(file), bytes }));
      await print(`wrote ${file} (${Math.ceil(bytes / 1000)} kB)`);
      await print(`to restore it: stop the gateway, empty ${state}, and copy it to ${databasePath(state)}`);
    });
}
