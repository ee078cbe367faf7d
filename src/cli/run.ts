import { Option } from 'commander';
import { findConfigFile } from '../config/find.js';
import { loadInChild } from '../config/load-in-child.js';
import type { Daemon, DaemonOptions } from '../daemon/daemon.js';
import { createLog, LOG_LEVELS, type LogLevel } from '../gateway/log.js';
import { notifySystemd } from '../gateway/systemd.js';
import { loadCode } from '../model/code-loading.js';
import { configOption, interrupted, type Command, type ConfigFlag } from './command.js';
import { letHeapFollowInput } from './heap.js';

interface Flags extends ConfigFlag {
  readonly record?: string;
  readonly logLevel: LogLevel;
}

export function define(command: Command): void {
  command
    .addOption(configOption())
    .option('--record <file>', 'also append the input to a recording (.ndjson) that `replay` can run')
    .addOption(
      new Option('--log-level <level>', 'the least that is logged').choices(LOG_LEVELS).default('info'),
    )
    .action(run);
}

async function run({ config, record, logLevel }: Flags): Promise<void> {
  const log = createLog({ level: logLevel });
  const stop = new AbortController();
  const stopping = interrupted().then(() => stop.abort());
  const starting = start({ file: findConfigFile(config), log, record }, stop.signal);
  // A reload logs its own failure, and a failed start is thrown below.
  process.on('SIGHUP', () => void starting.then((daemon) => daemon?.reload()).catch(() => {}));
  const daemon = await starting;
  if (!daemon) return;
  letHeapFollowInput();
  const stopNotifying = notifySystemd(log);
  await stopping;
  await daemon.stop();
  stopNotifying();
  log.info({}, 'stopped');
  // All is committed. A library that is still trying a dead address must not hold up a shutdown.
  setTimeout(() => process.exit(), 500).unref();
}

/** One core reads the files while another loads the daemon's code. A stop meanwhile leaves nothing to start. */
async function start(options: DaemonOptions, stop: AbortSignal): Promise<Daemon | undefined> {
  const [loaded, { startDaemon }] = await Promise.all([
    loadInChild(options.file, stop).catch((error: unknown) => {
      if (!stop.aborted) throw error;
    }),
    loadCode(() => import('../daemon/daemon.js')),
  ]);
  return loaded ? startDaemon({ ...options, loaded, load: loadInChild }) : undefined;
}
