import { resolve } from 'node:path';
import { Option } from 'commander';
import { BOARDS, type Board } from '../bringup/avrdude.js';
import { flash } from '../bringup/flash.js';
import { callDaemon, DaemonNotRunning } from '../host/control-socket.js';
import { Problem } from '../model/problem.js';
import { errorText } from '../transport/outage.js';
import { listPorts } from '../transport/serial-ports.js';
import { configOption, durationArgument, interrupted, jsonOption, print, settingsFor } from './command.js';
import type { Command, ConfigFlag, JsonFlag } from './command.js';
import { warn } from './text.js';

interface Flags extends ConfigFlag, JsonFlag {
  readonly board?: Board;
  readonly timeout: number;
}

export function define(command: Command): void {
  command
    .argument('[port]', 'the serial port (default: the only one on USB)')
    .addOption(
      new Option('--board <kind>', 'skip the search for its bootloader').choices(Object.keys(BOARDS)),
    )
    .addOption(
      new Option('--timeout <duration>', 'give up writing after this long')
        .argParser(durationArgument)
        .default(60_000, '1m'),
    )
    .addOption(configOption())
    .addOption(jsonOption())
    .action(async (given: string | undefined, flags: Flags) => {
      const path = given === undefined ? await onlyPort() : /^COM\d+$/i.test(given) ? given : resolve(given);
      const stop = new AbortController();
      void interrupted().then(() => stop.abort(new Error('interrupted; run `retegate flash` again')));
      const giveBack = await borrow(path, flags);
      const result = await flash({ ...flags, path, signal: stop.signal, progress: warn }).finally(giveBack);
      if (flags.json) return print(JSON.stringify(result));
      await print(
        result.frequency === undefined
          ? "The firmware runs, but no pulses come: wire the sensor's pin 1 to GND, pin 2 to 5V and pin 3 to D5."
          : `The firmware runs, and the sensor gives ${result.frequency} Hz.`,
      );
    });
}

async function onlyPort(): Promise<string> {
  const [port, ...others] = (await listPorts()).filter(({ usb }) => usb).map(({ path }) => path);
  if (port === undefined) {
    throw new Error(
      'no board is plugged in by USB; plug it in with a cable that carries data, or name its port',
    );
  }
  if (others.length > 0)
    throw new Problem(`name the port to flash, one of:\n${[port, ...others].join('\n')}`);
  return port;
}

/** Asks a running gateway to let go of the port. Resolves to the function that gives the port back. */
async function borrow(path: string, flags: ConfigFlag): Promise<(() => Promise<void>) | undefined> {
  // A board is often flashed before there is any configuration.
  const settings = await settingsFor(flags).catch((error: unknown) => {
    if (flags.config !== undefined) throw error;
  });
  if (!settings) return undefined;
  const ask = (request: string) =>
    callDaemon<{ lent: boolean }>(settings.state, request, { path }).catch((error: unknown) => {
      if (!(error instanceof DaemonNotRunning)) warn(errorText(error));
    });
  if (!(await ask('lend'))?.lent) return undefined;
  warn('The running gateway has lent the port.');
  return async () => void (await ask('reclaim'));
}
