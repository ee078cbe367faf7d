#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { Command, CommanderError } from 'commander';
import { Problem } from '../model/problem.js';
import { terminalText } from '../model/terminal-text.js';

type Load = () => Promise<{ define(command: Command): void }>;

// prettier-ignore
const COMMANDS: readonly (readonly [name: string, summary: string, load: Load])[] = [
  ['demo', 'run the whole gateway on a simulated board', () => import('./demo.js')],
  ['init', 'write a starter configuration', () => import('./init.js')],
  ['check', 'validate the configuration, facts and rules', () => import('./check.js')],
  ['run', 'run the gateway', () => import('./run.js')],
  ['reload', 'make the running gateway read its files again', () => import('./reload.js')],
  ['status', 'show sources, devices, open alerts, timers and sinks', () => import('./status.js')],
  ['tail', 'show the derived events', () => import('./tail.js')],
  ['explain', 'say why an event fired, or what a rule is waiting for', () => import('./explain.js')],
  ['replay', 'run recordings, tables or stored readings through the rules', () => import('./replay.js')],
  ['test', 'run case folders and compare their events with those expected', () => import('./test.js')],
  ['query', 'run one SPARQL query', () => import('./query.js')],
  ['update', 'send one SPARQL Update request to the running gateway', () => import('./update.js')],
  ['export', 'write the stored readings as CSV', () => import('./export.js')],
  ['mute', "hold back a rule's events from the sinks", () => import('./mute.js')],
  ['unmute', 'end a mute', () => import('./unmute.js')],
  ['backup', 'write a consistent copy of the state', () => import('./backup.js')],
  ['ports', 'list the serial ports', () => import('./ports.js')],
  ['flash', 'write the firmware to a board', () => import('./flash.js')],
];

async function main(args: string[]): Promise<void> {
  const manifest = readFileSync(new URL('../../package.json', import.meta.url), 'utf8');
  const { version, description } = JSON.parse(manifest) as { version: string; description: string };
  const program = new Command('retegate').description(description).version(version).exitOverride();
  const called = args[0] === 'help' ? args[1] : args[0];
  for (const [name, summary, load] of COMMANDS) {
    const command = program.command(name).description(summary);
    if (name === called) (await load()).define(command);
  }
  await program.parseAsync(args, { from: 'user' });
}

/** Prints what went wrong, and gives the exit status. */
function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const bug = error instanceof TypeError || error instanceof RangeError || error instanceof ReferenceError;
  const text = error instanceof Error ? ((bug ? error.stack : undefined) ?? error.message) : String(error);
  process.stderr.write(`${text.split('\n').map(terminalText).join('\n')}\n`);
  return error instanceof Problem ? 2 : 1;
}

// A reader that has seen enough, such as `head`, is no failure. Exit handlers remove temporary folders.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  process.exit(error.code === 'EPIPE' ? process.exitCode : report(error));
});

await main(process.argv.slice(2)).catch((error: unknown) => {
  process.exitCode = report(error);
});
