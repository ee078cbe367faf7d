import type { Engine } from '../engine/engine.js';
import type { DerivedEvent } from '../model/derived-event.js';
import { readableDuration } from '../model/duration.js';
import type { EventDetails } from '../sinks/messages/message.js';
import { holderOf } from './evidence.js';
import type { Setup } from './setup.js';

/** The condition and the units of an alert's event, for its message. They are known only for the gateway's own alerts. */
export function detailsOf(
  { gateway, rule, device }: DerivedEvent,
  running: { setup: Setup; engine: Pick<Engine, 'latest' | 'tags'> },
): EventDetails {
  const { setup, engine } = running;
  const alert = setup.alerts.find(({ name }) => name === rule)?.definition;
  if (!alert || gateway !== setup.config.gateway) return {};
  const units = alert.names.flatMap(({ key, owner, name }) => {
    const holder = holderOf(running, device, owner);
    const unit = holder === undefined ? undefined : engine.latest(holder, name)?.unit;
    return unit === undefined ? [] : [[key, unit] as const];
  });
  const { when, for: hold } = alert.options;
  const condition = when
    ?.trim()
    .replace(/\s+/g, ' ')
    .concat(hold ? ` for ${readableDuration(hold)}` : '');
  return { condition, units: Object.fromEntries(units) };
}
