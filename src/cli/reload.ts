import { callDaemon } from '../host/control-socket.js';
import type { ReloadReport } from '../inspect/reload-report.js';
import { configOption, jsonOption, print, settingsFor } from './command.js';
import type { Command, ConfigFlag, JsonFlag } from './command.js';
import { aligned, counted, jsonText, warn } from './text.js';

export function define(command: Command): void {
  command.addOption(configOption()).addOption(jsonOption()).action(reload);
}

async function reload(flags: ConfigFlag & JsonFlag): Promise<void> {
  const { state } = await settingsFor(flags);
  const report = await callDaemon<ReloadReport>(state, 'reload');
  if (flags.json) return print(jsonText(report));
  for (const warning of report.warnings) warn(`warning: ${warning}`);
  const rows = [
    ...(['rules', 'sources', 'sinks', 'devices'] as const).flatMap((plural) =>
      (['added', 'changed', 'removed'] as const).flatMap((what) =>
        report[plural][what].map((name) => [what, `${plural.slice(0, -1)} ${name}`]),
      ),
    ),
    ...report.settings.map((key) => ['changed', key]),
    ...Object.entries(report.facts).flatMap(([what, count]) =>
      count > 0 ? [[what, counted(count, 'fact')]] : [],
    ),
  ];
  await print(rows.length === 0 ? 'reloaded; nothing changed' : ['reloaded', ...aligned(rows)].join('\n'));
}
