import { ACTION_KINDS, GATEWAY_RULE, type DerivedEvent, type EventKind } from '../model/derived-event.js';
import { globMatcher } from '../model/glob.js';
import type { SinkOptions } from './options.js';

const CHANGE_STATES: readonly EventKind[] = ['raised', 'acknowledged', 'cleared'];

/** Whether the sink's messages may switch something, such as a relay. */
export function isCommandSink({ http, body, states }: SinkOptions): boolean {
  return http === undefined && (body !== undefined || states !== undefined);
}

/** Which derived events a sink takes, by its `rules`, `kinds` and `states`. */
export function selectionOf(name: string, options: SinkOptions): (event: DerivedEvent) => boolean {
  const { heartbeat, rules = heartbeat ? [] : ['*'], kinds, states } = options;
  const named = globMatcher(rules);
  // A relay is not switched by a fault that merely fits a pattern, or that is about the relay's own rule.
  const takesFaults = !isCommandSink(options) || rules.includes(GATEWAY_RULE) || !!kinds?.includes('fault');
  const sendsJson = options.body === undefined && options.format === 'json';
  return ({ rule = GATEWAY_RULE, kind, values }) => {
    if (states) return rule !== GATEWAY_RULE && CHANGE_STATES.includes(kind) && named(rule);
    if (kinds?.every((taken) => taken !== kind)) return false;
    if (ACTION_KINDS.includes(kind))
      return kinds ? rule === GATEWAY_RULE || named(rule) : sendsJson && named(rule);
    if (kind !== 'fault' && rule !== GATEWAY_RULE) return named(rule);
    const aboutItself = rule === GATEWAY_RULE && values?.sink === name;
    return takesFaults && !aboutItself && (named(rule) || named(GATEWAY_RULE));
  };
}
