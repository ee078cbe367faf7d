import {
  ACTION_KINDS,
  GATEWAY_RULE,
  SEVERITIES,
  type DerivedEvent,
  type EventKind,
} from '../model/derived-event.js';
import { globMatcher } from '../model/glob.js';
import { normaliseName } from '../model/reading.js';
import { isResultOf } from '../transport/nats-fleet.js';
import { HOME_ASSISTANT } from './formats/home-assistant.js';
import { holdsText, isMailOrNtfy, sendsMessages } from './messages/style.js';
import type { SinkOptions } from './options.js';
import type { TagsOf } from './sink.js';
import { namesIn, scopeOf } from './template.js';

const CHANGE_STATES: readonly EventKind[] = ['raised', 'acknowledged', 'cleared'];

/** Whether the sink's messages may switch something, such as a relay. */
export function isCommandSink(options: SinkOptions): boolean {
  const { http, body, states } = options;
  return http === undefined && !isMailOrNtfy(options) && (body !== undefined || states !== undefined);
}

/** Whether the sink sends words for a person to read, and switches nothing. */
export function writesToPeople(options: SinkOptions): boolean {
  const { body = '', http = '', states } = options;
  return !states && !isCommandSink(options) && (sendsMessages(options) || holdsText([body, http]));
}

/** Which derived events a sink takes, by its `rules`, `kinds` and `states`. */
export function selectionOf(
  name: string,
  options: SinkOptions,
  tagsOf: TagsOf = () => undefined,
): (event: DerivedEvent) => boolean {
  const { heartbeat, rules = heartbeat ? [] : ['*'], kinds, states } = options;
  const named = globMatcher(rules);
  // A relay is not switched by a fault that merely fits a pattern, or that is about the relay's own rule.
  const takesFaults = !isCommandSink(options) || rules.includes(GATEWAY_RULE) || !!kinds?.includes('fault');
  const sendsJson = options.body === undefined && options.format === 'json' && !isMailOrNtfy(options);
  // A topic or URL that was written for alerts may name what an action lacks, which would set the event aside.
  const inAddress = namesIn([options.topic ?? '', options.subject ?? '', options.http?.split('?')[0] ?? '']);
  const hasAddress = (event: DerivedEvent) => !inAddress.map(scopeOf(event, tagsOf)).includes(undefined);
  return (event) => {
    const { rule = GATEWAY_RULE, kind, values } = event;
    if (states || options.format === HOME_ASSISTANT)
      return rule !== GATEWAY_RULE && CHANGE_STATES.includes(kind) && named(rule);
    if (kinds?.every((taken) => taken !== kind)) return false;
    if (ACTION_KINDS.includes(kind))
      return kinds ? rule === GATEWAY_RULE || named(rule) : sendsJson && named(rule) && hasAddress(event);
    if (kind !== 'fault' && rule !== GATEWAY_RULE) return named(rule);
    // A collector logs the test message of a fleet's gateway, which was not meant for its own sinks.
    if (kind === 'test') return false;
    // A sink's other recipients can be told that one is refused.
    const aboutItself = rule === GATEWAY_RULE && values?.sink === name && values.refused === undefined;
    return takesFaults && !aboutItself && (named(rule) || named(GATEWAY_RULE));
  };
}

type Subject = Pick<DerivedEvent, 'gateway' | 'device'>;

/** Whether a device fits a sink's `devices`, by the same tests as for an alert's. */
export function deviceTest({ devices }: SinkOptions, tagsOf: TagsOf): (subject: Subject) => boolean {
  if (devices === undefined) return () => true;
  if (typeof devices === 'string' || Array.isArray(devices)) {
    const fits = globMatcher([devices].flat());
    const fitsInFull = globMatcher([devices].flat().filter((pattern) => pattern.includes('/')));
    return ({ gateway, device }) =>
      device !== undefined && (fits(device) || fitsInFull(`${gateway}/${device}`));
  }
  return ({ gateway, device }) => {
    if (device === undefined) return false;
    const tags = Object.entries({ gateway, ...tagsOf(device, gateway) });
    const values = new Map(tags.map(([tag, value]) => [normaliseName(tag), String(value)]));
    return Object.entries(devices).every(([tag, value]) => values.get(normaliseName(tag)) === String(value));
  };
}

/**
 * Which events concern a sink, by its `severity` and `devices`. A fault or a person's action is never left out for
 * lacking a severity or a device. A rule's event that has no severity counts as a warning, as an alert's does.
 */
export function concernOf(options: SinkOptions, tagsOf: TagsOf): (event: DerivedEvent) => boolean {
  const { severity: given = SEVERITIES } = options;
  const severities = typeof given === 'string' ? SEVERITIES.slice(SEVERITIES.indexOf(given)) : given;
  const fits = deviceTest(options, tagsOf);
  return (event) => {
    const { rule, kind, severity, device } = event;
    if (kind === 'reading') return fits(event);
    // A fleet is not sent its own results, nor therefore their acknowledgements, which could come back to a later episode.
    if (options.fleet !== undefined && !('results' in options) && isResultOf(options.fleet, event.id))
      return false;
    if (kind === 'fault' || rule === GATEWAY_RULE || ACTION_KINDS.includes(kind))
      return (
        (severity === undefined || severities.includes(severity)) && (device === undefined || fits(event))
      );
    return severities.includes(severity ?? 'warning') && fits(event);
  };
}
