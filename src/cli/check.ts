import { publicNames } from '../config/loaded.js';
import { findConfigFile } from '../config/find.js';
import { loadSetup } from '../daemon/setup.js';
import { Problem } from '../model/problem.js';
import { terminalText } from '../model/terminal-text.js';
import { configOption, jsonOption, print, type Command, type ConfigFlag, type JsonFlag } from './command.js';
import { counted, jsonText, warn } from './text.js';

export function define(command: Command): void {
  command.addOption(configOption()).addOption(jsonOption()).action(check);
}

async function check(flags: ConfigFlag & JsonFlag): Promise<void> {
  const file = findConfigFile(flags.config);
  const { config, program, alerts, warnings } = await loadSetup(file).catch(async (error: unknown) => {
    if (flags.json && error instanceof Problem)
      await print(jsonText({ valid: false, error: error.reason, ...error.at }));
    throw error;
  });
  const counts = {
    sources: Object.keys(config.sources).length,
    devices: program.devices.length,
    facts: program.facts.length,
    rules: publicNames(program.rules).length - alerts.length,
    alerts: alerts.length,
    sinks: Object.keys(config.sinks).length,
  };
  if (flags.json) return print(jsonText({ valid: true, file, ...counts, warnings }));
  for (const warning of warnings) warn(`warning: ${warning}`);
  const parts = Object.entries(counts).map(([plural, count]) => counted(count, plural.slice(0, -1)));
  await print(`${terminalText(file)} is valid: ${parts.join(', ')}`);
}
