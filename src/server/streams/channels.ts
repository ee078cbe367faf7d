import { didYouMean } from '../../model/suggestion.js';
import { HttpError } from '../request.js';
import type { RouteContext } from '../route.js';
import { Channel } from './channel.js';
import { derivedFeed, registeredFeed, rulesRegistering, sourceFeed } from './feeds.js';

/** The gateway's streams, each made when it is first asked for. */
export class Channels {
  readonly #context: RouteContext;
  readonly #events: Channel;
  readonly #registered = new Map<string, Channel>();
  readonly #sources = new Map<string, Channel>();
  readonly #stopListening: () => void;

  constructor(context: RouteContext) {
    const { gateway } = context;
    this.#context = context;
    this.#events = new Channel(derivedFeed(gateway), context);
    this.#stopListening = gateway.listen({
      events: (events) => {
        for (const channel of [this.#events, ...this.#registered.values()]) channel.announce(events);
      },
      sourceEvents: (source, events) => {
        const channel = this.#sources.get(source);
        if (channel?.followed) gateway.streams.use(source, gateway.time.latest);
        channel?.announce(events);
      },
    });
  }

  /** The channel of a source or a registered stream, or without a name the channel of the derived events. */
  channel(name: string | undefined): Channel {
    if (name === undefined) return this.#events;
    const { gateway } = this.#context;
    const { sources } = gateway.setup.config;
    const isSource = Object.hasOwn(sources, name);
    if (!isSource && rulesRegistering(gateway.setup, name).length === 0) {
      const hint = didYouMean(name, Object.keys(sources));
      throw new HttpError(404, `no source or registered stream is named "${name}"${hint}`);
    }
    if (isSource) {
      gateway.streams.use(name, gateway.time.latest);
      if (gateway.streams.dirty) gateway.wake();
    }
    const [channels, feed] = isSource ? [this.#sources, sourceFeed] : [this.#registered, registeredFeed];
    if (!channels.has(name)) channels.set(name, new Channel(feed(gateway, name), this.#context));
    return channels.get(name)!;
  }

  close(): void {
    this.#stopListening();
    for (const channel of [this.#events, ...this.#registered.values(), ...this.#sources.values()])
      channel.flush();
  }
}
