import { hash } from 'node:crypto';
import type { DerivedEvent } from '../../model/derived-event.js';
import { terminalText } from '../../model/terminal-text.js';
import { digestOf, mostUrgentFirst, type Rest, type Tally } from '../../sinks/messages/digest.js';
import { cutTo, MESSAGE } from '../../sinks/messages/message.js';
import type { AckLink, DetailedEvent, Message, MessageEvent } from '../../sinks/messages/message.js';
import { groupOf, holdsText, roomOf, suits } from '../../sinks/messages/style.js';
import { isLate, localTime, sentenceOf, subjectOf } from '../../sinks/messages/wording.js';
import { timeLine, titleOf, urgencyOf } from '../../sinks/messages/wording.js';
import type { SinkOptions } from '../../sinks/options.js';
import type { SinkContext } from '../../sinks/sink.js';
import { asText, expandText, sinkScope } from '../../sinks/template.js';

const LONGEST_TITLE = 200;
/** The name of a gateway that has been given none. */
const UNNAMED = 'local';

export const titleFrom = (gateway: string, title: string) =>
  cutTo(LONGEST_TITLE, (gateway === UNNAMED ? '' : `[${terminalText(gateway)}] `) + title);

export interface ComposerContext extends Pick<SinkContext, 'gateway' | 'now' | 'tags' | 'zone'> {
  /** What has become of the alert that an event reports, if its reader should know. */
  readonly sequelOf: (event: DetailedEvent) => string | undefined;
  /** Whether somebody has the event's alarm in hand, so that it need wake nobody. */
  readonly isAcknowledged: (event: DetailedEvent) => boolean;
  /** The link that acknowledges the event's episode, if that is open and unacknowledged. */
  readonly linkOf: (event: DetailedEvent) => string | undefined;
}

/** Puts events into words for one sink. */
export class Composer {
  readonly #options: SinkOptions;
  readonly #context: ComposerContext;

  constructor(options: SinkOptions, context: ComposerContext) {
    this.#options = options;
    this.#context = context;
  }

  one(detailed: DetailedEvent): MessageEvent {
    const { details, ...event } = detailed;
    const { now, zone, sequelOf } = this.#context;
    const notes = [
      details?.condition && event.kind !== 'cleared' && `Condition: ${details.condition}`,
      timeLine(event, now(), zone()),
      sequelOf(detailed),
    ].filter(Boolean);
    const room = roomOf(this.#options).bytes;
    const ending = cutTo(Math.floor(room / 2), notes.map((note) => `\n${note}`).join(''));
    const text = cutTo(room - Buffer.byteLength(ending), sentenceOf(detailed, zone())) + ending;
    const shown = this.#context.isAcknowledged(detailed)
      ? ({ ...event, kind: 'acknowledged' } as const)
      : event;
    const words = { title: titleOf(shown), text, urgency: urgencyOf(shown), count: 1 };
    const told = { ...event, [MESSAGE]: this.#message(words, event.gateway, [detailed]) };
    // Without `group`, {message} is just the event's field, which a program may be reading.
    if (!groupOf(this.#options) || !isLate(event, now())) return told;
    const said = expandText('{message}', sinkScope(event, this.#context), asText);
    return { ...told, message: `${said} (${localTime(event.time, zone())})` };
  }

  several(unsorted: readonly Tally[], others: Rest): MessageEvent {
    const marked = (tallies: readonly Tally[]) =>
      tallies.map((tally) => ({ ...tally, acknowledged: this.#context.isAcknowledged(tally.latest) }));
    const open = mostUrgentFirst(marked(unsorted));
    const rest = { ...others, tallies: marked(others.tallies) };
    const count = open.length + rest.count;
    if (count === 1) return this.one((open[0] ?? rest.tallies[0]!).latest);
    const { gateway: own, zone, sequelOf } = this.#context;
    const stillOpen = new Set(open.map(({ latest }) => latest));
    const sentence = (event: DetailedEvent) => {
      const origin = event.gateway === own ? '' : `[${terminalText(event.gateway)}] `;
      const sequel = stillOpen.has(event) ? sequelOf(event) : undefined;
      return origin + this.#sentence(event) + (sequel ? ` (${sequel})` : '');
    };
    const { lead, ...words } = digestOf(open, rest, { ...roomOf(this.#options), zone: zone(), sentence });
    const message = this.#message(
      { ...words, count },
      own,
      open.map(({ latest }) => latest),
    );
    const { time, rule, kind, device, severity } = lead;
    const ids = [...open, ...rest.tallies].map(({ latest, cleared }) => (cleared ?? latest).id);
    const id = `group-${hash('sha256', ids.join(), 'hex').slice(0, 16)}`;
    return {
      id,
      time,
      gateway: own,
      rule,
      kind,
      device,
      severity,
      message: message.text,
      [MESSAGE]: message,
    };
  }

  /** A `body` that has no place for a group's text is the template of each of its lines. */
  #sentence(event: DetailedEvent): string {
    const { body, http = '' } = this.#options;
    if (typeof body !== 'string' || holdsText([body, http]) || !suits(body, event, this.#options))
      return sentenceOf(event, this.#context.zone());
    return terminalText(
      expandText(body, sinkScope(event, this.#context), asText).replace(/\s+/g, ' ').trim(),
    );
  }

  #message(words: Omit<Message, 'links'>, gateway: string, about: readonly DerivedEvent[]): Message {
    const links = about.flatMap((event): AckLink[] => {
      const url = this.#context.linkOf(event);
      return url === undefined ? [] : [{ subject: subjectOf(event), url }];
    });
    return {
      ...words,
      title: titleFrom(gateway, words.title),
      // A line end would end the command on a serial port.
      text: this.#options.serial === undefined ? words.text : words.text.replace(/\n+/g, ' | '),
      links: links.slice(0, roomOf(this.#options).links),
    };
  }
}
