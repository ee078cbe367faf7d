import { accessSync, chmodSync, constants, existsSync, lstatSync, mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Option } from 'commander';
import { findProbes } from '../bringup/probes.js';
import { installService } from '../bringup/service.js';
import { starterConfig } from '../bringup/starter.js';
import { survey, type SurveyedPort } from '../bringup/survey.js';
import { Problem } from '../model/problem.js';
import { SERVICE } from '../model/service.js';
import { terminalText } from '../model/terminal-text.js';
import { errorCode } from '../transport/outage.js';
import { listPorts } from '../transport/serial-ports.js';
import { durationArgument, jsonOption, print, repeatable, type Command, type JsonFlag } from './command.js';

interface Flags extends JsonFlag {
  readonly port?: string[];
  readonly wait: number;
  readonly systemd?: boolean;
}

export function define(command: Command): void {
  command
    .argument('[dir]', `where to write retegate.yaml (default: ${SERVICE.folder} if it exists, else here)`)
    .option('--port <path>', 'listen to this port, in place of those on USB; may be repeated', repeatable)
    .addOption(
      new Option('--wait <duration>', 'how long a device may take to speak')
        .argParser(durationArgument)
        .default(13_000, '13s'),
    )
    .option(
      '--systemd',
      `also install the service, which reads ${SERVICE.folder}; keeps a configuration there`,
    )
    .addOption(jsonOption())
    .action(init);
}

async function init(given: string | undefined, flags: Flags): Promise<void> {
  const folder = given ?? (flags.systemd || existsSync(SERVICE.folder) ? SERVICE.folder : '.');
  const forService = resolve(folder) === SERVICE.folder;
  if (flags.systemd && !forService)
    throw new Problem(`the service reads ${SERVICE.folder}, so name no other folder with --systemd`);
  const installed = flags.systemd ? installService() : undefined;

  const file = join(folder, 'retegate.yaml');
  const kept = flags.systemd === true && existsSync(file);
  const { ports = [], probes = [] } = kept ? {} : await writeStarter(folder, file, flags);
  // The service has a user of its own, whom a strict umask would shut out.
  if (forService && !kept) chmodSync(file, 0o644);

  if (flags.json)
    return print(terminalText(JSON.stringify({ file: resolve(file), ports, probes, installed })));
  for (const path of installed ?? []) await print(`Wrote ${path}.`);
  if (ports.length + probes.length === 0 && !kept)
    await print('No board is plugged in by USB, so the configuration takes readings by HTTP.');
  for (const port of ports) await print(terminalText(`${port.path}: ${describe(port)}`));
  for (const { id, says } of probes) await print(terminalText(`1-Wire probe ${id}: ${says}`));
  const flag = resolve(folder) === resolve('.') ? '' : ` -c ${file}`;
  const [start, watch] = forService
    ? ['sudo systemctl enable --now retegate', 'sudo retegate tail -f']
    : [`retegate run${flag}`, `retegate tail -f${flag}`];
  await print(`${kept ? 'Kept' : 'Wrote'} ${file}. Start it with \`${start}\`, and watch with \`${watch}\`.`);
}

async function writeStarter(folder: string, file: string, { port, wait }: Flags) {
  prepare(folder, file);
  const given = port?.map((path) => (/^COM\d+$/i.test(path) ? path : resolve(path)));
  const paths = [...new Set(given ?? (await listPorts()).filter(({ usb }) => usb).map(({ path }) => path))];
  for (const path of paths) process.stderr.write(`Listening to ${terminalText(path)}…\n`);
  const ports = await Promise.all(paths.map((path) => survey(path, wait)));
  const probes = await findProbes();
  writeFileSync(file, starterConfig(ports, given !== undefined, probes), { flag: 'wx' });
  return { ports, probes };
}

/** Checks that the file can be written, before any time is spent on listening. */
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

function describe(port: SurveyedPort): string {
  if ('problem' in port) return port.problem;
  const kind = port.firmware ? "retegate's firmware" : `format ${port.format}`;
  return `${port.baud} baud, ${kind}, ${Object.keys(port.values).join(', ') || 'no readings yet'}`;
}
