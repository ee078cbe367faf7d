/** What a sink's keys say about the messages that it sends. */
import { ACTION_KINDS, GATEWAY_RULE, type DerivedEvent } from '../../model/derived-event.js';
import type { SinkOptions } from '../options.js';
import { namesIn, type Template } from '../template.js';

const DEFAULT_GROUP = 60_000;

/** The names by which a template takes the whole text of a message. */
export const TEXT_NAMES = ['text', 'message'];

export const isMailOrNtfy = ({ smtp, ntfy }: SinkOptions) => smtp !== undefined || ntfy !== undefined;

export const holdsText = (template: Template | undefined) =>
  namesIn(template).some((name) => TEXT_NAMES.includes(name));

/**
 * Whether a user's own wording, such as `{device} is warm`, can be true of this event. It is taken to be written for
 * alarms, unless it holds `{kind}` or its sink takes none.
 */
export function suits(
  template: string,
  { rule = GATEWAY_RULE, kind }: DerivedEvent,
  { kinds }: SinkOptions,
): boolean {
  if (rule === GATEWAY_RULE) return false;
  const isAlarm = (each: DerivedEvent['kind']) => !['cleared', 'withdrawn', ...ACTION_KINDS].includes(each);
  return isAlarm(kind) || namesIn(template).includes('kind') || kinds?.some(isAlarm) === false;
}

/** The least time between two of the sink's messages, if it groups events. */
export function groupOf(options: SinkOptions): number | undefined {
  const { group = isMailOrNtfy(options) && DEFAULT_GROUP } = options;
  return group || undefined;
}

/** Whether the sink needs its events put into words. */
export function sendsMessages(options: SinkOptions): boolean {
  const { body = '', http = '', headers = {}, states = {} } = options;
  const names = namesIn([body, http, headers, states]);
  return (
    isMailOrNtfy(options) ||
    !!options.group ||
    ['text', 'title', 'links'].some((name) => names.includes(name))
  );
}

/** How many bytes of text and how many links a message may have. The last row fits an SMS service's 1,600 characters. */
export function roomOf({ smtp, ntfy }: SinkOptions) {
  if (smtp !== undefined) return { bytes: 50_000, links: 100 };
  // ntfy takes a text of 4,096 bytes, in JSON of twice that, and three buttons.
  return ntfy !== undefined ? { bytes: 3000, links: 3 } : { bytes: 1100, links: 3 };
}
