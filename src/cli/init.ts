import { accessSync, constants, lstatSync, mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Option } from 'commander';
import { starterConfig } from '../bringup/starter.js';
import { survey, type Finding } from '../bringup/survey.js';
import { terminalText } from '../model/terminal-text.js';
import { errorCode } from '../transport/outage.js';
import { listPorts } from '../transport/serial-ports.js';
import { durationArgument, jsonOption, print, type Command, type JsonFlag } from './command.js';

interface Flags extends JsonFlag {
  readonly port?: string[];
  readonly wait: number;
}

export function define(command: Command): void {
  command
    .argument('[dir]', 'where to write retegate.yaml', '.')
    .option(
      '--port <path>',
      'listen to this port, in place of those on USB; may be repeated',
      (path, paths: string[] = []) => [...paths, path],
    )
    .addOption(
      new Option('--wait <duration>', 'how long a device may take to speak')
        .argParser(durationArgument)
        .default(13_000, '13s'),
    )
    .addOption(jsonOption())
    .action(async (folder: string, flags: Flags) => {
      const file = join(folder, 'retegate.yaml');
      prepare(folder, file);
      const given = flags.port?.map((path) => (/^COM\d+$/i.test(path) ? path : resolve(path)));
      const paths = [
        ...new Set(given ?? (await listPorts()).filter(({ usb }) => usb).map(({ path }) => path)),
      ];
      for (const path of paths) process.stderr.write(`Listening to ${terminalText(path)}…\n`);
      const findings = await Promise.all(paths.map((path) => survey(path, flags.wait)));
      writeFileSync(file, starterConfig(findings, given !== undefined), { flag: 'wx' });

      if (flags.json) return print(terminalText(JSON.stringify({ file: resolve(file), ports: findings })));
      if (findings.length === 0)
        await print('No board is plugged in by USB, so the configuration takes readings by HTTP.');
      for (const finding of findings) await print(terminalText(`${finding.path}: ${describe(finding)}`));
      const flag = resolve(folder) === resolve('.') ? '' : ` -c ${file}`;
      await print(
        `Wrote ${file}. Start it with \`retegate run${flag}\`, and watch with \`retegate tail -f${flag}\`.`,
      );
    });
}

/** Fails before any time is spent on listening. */
function prepare(folder: string, file: string): void {
  try {
    mkdirSync(folder, { recursive: true });
    accessSync(folder, constants.W_OK);
  } catch (error) {
    throw new Error(`cannot write in ${folder} (${errorCode(error)}); name another folder, or use sudo`, {
      cause: error,
    });
  }
  if (lstatSync(file, { throwIfNoEntry: false })) {
    throw new Error(
      `${file} exists already, and init overwrites nothing; move it away, or name another folder`,
    );
  }
}

function describe(finding: Finding): string {
  if ('problem' in finding) return finding.problem;
  const kind = finding.firmware ? "retegate's firmware" : `format ${finding.format}`;
  return `${finding.baud} baud, ${kind}, ${Object.keys(finding.values).join(', ') || 'no readings yet'}`;
}
