import { dirname, resolve } from 'node:path';
import { readText } from '../config/text-file.js';
import { callDaemon } from '../host/control-socket.js';
import { Problem } from '../model/problem.js';
import { configOption, jsonOption, print, settingsFor } from './command.js';
import type { Command, ConfigFlag, JsonFlag } from './command.js';
import { jsonText, warn } from './text.js';

export function define(command: Command): void {
  command
    .argument('[text]', 'a SPARQL Update request')
    .option('--file <file>', 'read the request from this file')
    .addOption(configOption())
    .addOption(jsonOption())
    .action(update);
}

async function update(
  text: string | undefined,
  flags: ConfigFlag & JsonFlag & { file?: string },
): Promise<void> {
  const { file } = flags;
  if ((text === undefined) === (file === undefined))
    throw new Problem('give the request either as text or with --file');
  const request = {
    text: text ?? readText(file!),
    file: file ?? 'update',
    folder: resolve(dirname(file ?? '.')),
  };
  const { state } = await settingsFor(flags);
  const { durable } = await callDaemon<{ durable: boolean }>(state, 'update', request);
  if (!durable) warn('warning: commits fail, so the change is only in memory; see "retegate status"');
  await print(flags.json ? jsonText({ updated: true, durable }) : 'updated');
}
