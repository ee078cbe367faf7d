import type { DerivedEvent } from '../../model/derived-event.js';
import { MESSAGE, type Message, type MessageEvent } from '../../sinks/messages/message.js';
import { keyOf, type StoredMap } from '../../store/stored-map.js';
import type { DeliveryContext } from '../context.js';

const RETRY_AFTER = 120_000;
const KEPT_FOR = 86_400_000;
/** Past this many for one recipient, the oldest is dropped. */
const MOST_KEPT = 50;

/** A mail that the server has put off for one recipient, and has taken for the others. */
export interface DeferredMail {
  readonly sink: string;
  readonly recipient: string;
  /** It counts up, and so gives the order. */
  readonly number: number;
  readonly since: number;
  readonly event: DerivedEvent;
  readonly message: Message;
}

/** One sink's deferred mails. They wait outside its queue, so that a full mailbox holds up nobody else's alarms. */
export class DeferredMails {
  readonly #sink: string;
  readonly #stored: StoredMap<DeferredMail>;
  readonly #context: Pick<DeliveryContext, 'clock' | 'now'>;
  readonly #nudge: () => void;
  /** For each recipient that is not to be tried yet, what cancels the wait. */
  readonly #waits = new Map<string, () => void>();
  #stopped = false;

  /** `nudge` is called when a recipient may be tried again. */
  constructor(sink: string, stored: StoredMap<DeferredMail>, context: DeliveryContext, nudge: () => void) {
    this.#sink = sink;
    this.#stored = stored;
    this.#context = context;
    this.#nudge = nudge;
  }

  add({ [MESSAGE]: message, ...event }: MessageEvent, recipient: string): void {
    const earlier = this.#all();
    const number = (earlier.at(-1)?.number ?? 0) + 1;
    const mail = {
      sink: this.#sink,
      recipient,
      number,
      since: this.#context.now(),
      event,
      message: message!,
    };
    this.#stored.set(keyOf(this.#sink, number), mail);
    const oldest = earlier.filter((other) => other.recipient === recipient).at(-MOST_KEPT);
    if (oldest) this.forget(oldest);
    this.wait(recipient);
  }

  /** The oldest mail that may be tried now. This drops those that have waited for longer than `expire`, or a day. */
  due(expire = Infinity): DeferredMail | undefined {
    const limit = this.#context.now() - Math.min(expire, KEPT_FOR);
    for (const mail of this.#all()) if (mail.since < limit) this.forget(mail);
    return this.#all().find(({ recipient }) => !this.#waits.has(recipient));
  }

  wait(recipient: string): void {
    if (this.#stopped || this.#waits.has(recipient)) return;
    const cancel = this.#context.clock.after(RETRY_AFTER, () => {
      this.#waits.delete(recipient);
      this.#nudge();
    });
    this.#waits.set(recipient, cancel);
  }

  forget({ number }: DeferredMail): void {
    this.#stored.delete(keyOf(this.#sink, number));
  }

  stop(): void {
    this.#stopped = true;
    for (const cancel of this.#waits.values()) cancel();
  }

  #all(): DeferredMail[] {
    return this.#stored
      .values()
      .filter(({ sink }) => sink === this.#sink)
      .sort((a, b) => a.number - b.number);
  }
}
