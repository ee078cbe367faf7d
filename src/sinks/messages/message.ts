/** What a sink that writes to people is given. */
import type { DerivedEvent, Severity } from '../../model/derived-event.js';

/** What a message needs besides the event's public fields. It is queued with the event, so a later edit cannot change it. */
export interface EventDetails {
  /** For a reminder, the id of its episode's `raised` event. */
  readonly episode?: string | undefined;
  /** The alert's condition, as in `temperature > 8 for 15 min`. */
  readonly condition?: string | undefined;
  /** The unit of each of the event's `values` that has one, as a UCUM code. */
  readonly units?: Readonly<Record<string, string>> | undefined;
}

export interface DetailedEvent extends DerivedEvent {
  readonly details?: EventDetails | undefined;
}

/** `quiet` is for news that needs nobody's attention, such as the end of an alert. */
export type Urgency = 'quiet' | Severity;

export interface AckLink {
  /** What the link acknowledges, as in `warm (fridge1)`. */
  readonly subject: string;
  readonly url: string;
}

/** One or more events, in words. */
export interface Message {
  readonly title: string;
  readonly text: string;
  readonly urgency: Urgency;
  /** How many events it tells of. */
  readonly count: number;
  readonly links: readonly AckLink[];
  /** Files of text, which only a mail can carry. */
  readonly attachments?: readonly { readonly filename: string; readonly content: string }[];
  /** The one recipient of a mail that is sent again. The others have it already. */
  readonly onlyTo?: string;
}

export type MailedReport = Pick<Message, 'text' | 'attachments'>;

/** A symbol keeps the message, whose links are secrets, out of any JSON of the event. */
export const MESSAGE = Symbol('message');

/** An event with its message. For a group it is the most urgent event, under an id of its own. */
export interface MessageEvent extends DerivedEvent {
  readonly [MESSAGE]?: Message;
}

export function linksText({ links, count }: Message): string {
  return links.map(({ subject, url }) => `Acknowledge${count > 1 ? ` ${subject}` : ''}: ${url}`).join('\n');
}

/** Cuts a text to at most this many bytes of UTF-8, and marks the cut. */
export function cutTo(bytes: number, text: string): string {
  if (Buffer.byteLength(text) <= bytes) return text;
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(Math.max(0, bytes - 3)));
  return `${text.slice(0, read)}…`;
}
