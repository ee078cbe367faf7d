import type { DerivedEvent } from '../model/derived-event.js';
import type { Value } from '../model/reading.js';
import { terminalText } from '../model/terminal-text.js';

/**
 * A derived event as one aligned line, without its newline. Nothing in it can steer a terminal. An event of another
 * gateway than `own` has that before its device.
 */
export function eventLine(event: DerivedEvent, own = event.gateway): string {
  const origin = event.gateway === own ? '' : `${event.gateway}/`;
  const columns = [
    event.time,
    (event.dropped ? 'dropped' : event.kind).padEnd(9),
    terminalText(event.rule ?? event.source ?? '-').padEnd(18),
    terminalText(origin + (event.device ?? '-')).padEnd(12),
    terminalText(detail(event)),
  ];
  return columns.join('  ').trimEnd();
}

function detail(event: DerivedEvent): string {
  if (event.kind === 'rejected')
    return `${event.reason ?? ''}${event.message ? `: ${JSON.stringify(event.message)}` : ''}`;
  if (event.value !== undefined) return `${pair(event.property ?? 'value', event.value)} ${event.unit ?? ''}`;
  const values = Object.entries(event.values ?? {}).map(([name, value]) => pair(name, value));
  const said = event.message ?? event.rdf?.trim().replaceAll('\n', ' ') ?? values.join(' ');
  return event.reason === undefined || said.endsWith(event.reason)
    ? said
    : `${said} (${event.reason})`.trimStart();
}

function pair(name: string, value: Value): string {
  return `${name}=${typeof value === 'string' && !/^[^\s"]+$/.test(value) ? JSON.stringify(value) : value}`;
}
