import { accessSync, constants } from 'node:fs';
import { terminalText } from '../model/terminal-text.js';
import { outageText } from '../transport/outage.js';
import { portHolder, serialOutage } from '../transport/serial-faults.js';
import { listPorts, type PortInfo } from '../transport/serial-ports.js';
import { jsonOption, print, type Command, type JsonFlag } from './command.js';

export function define(command: Command): void {
  command.addOption(jsonOption()).action(async (flags: JsonFlag) => {
    const ports = (await listPorts()).map((port) => ({ ...port, notes: notesOn(port) }));
    if (flags.json) return print(terminalText(JSON.stringify(ports)));
    if (ports.length === 0) {
      return print('No serial ports were found. Is the board plugged in, with a cable that carries data?');
    }
    for (const { path, device, description, usb, notes } of ports) {
      const facts = [device !== path && device, description, usb && `USB ${usb}`].filter(Boolean).join(', ');
      await print(terminalText(path));
      for (const line of [facts, ...notes].filter(Boolean)) await print(`  ${terminalText(line)}`);
    }
  });
}

/** What is worth knowing of a port. It is found without opening the port, which would reset the board. */
function notesOn({ device, twins }: PortInfo): string[] {
  const notes: string[] = [];
  if (twins.length > 0)
    notes.push(`it cannot be told from ${twins.join(', ')}, so it is named by its USB socket`);
  const holder = portHolder(device);
  if (holder) notes.push(`in use by ${holder.name} (process ${holder.pid})`);
  try {
    if (device.startsWith('/')) accessSync(device, constants.R_OK | constants.W_OK);
  } catch (error) {
    notes.push(outageText(serialOutage(error, device)));
  }
  return notes;
}
