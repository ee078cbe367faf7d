import type { Log } from '../host/log.js';
import type { Config, SourceOptions } from '../config/config.js';
import { subscriptions } from '../formats/topics.js';
import type { Clock } from '../model/clock.js';
import { GATEWAY_RULE } from '../model/derived-event.js';
import type { Source, SourceListener, SourceStatus } from '../sources/source.js';
import { sameTransport, startSource } from '../sources/sources.js';
import { outageText } from '../transport/outage.js';
import type { Transports } from '../transport/transports.js';
import { collect } from '../gateway/collect.js';
import type { Gateway } from '../gateway/gateway.js';
import { takeZtreamyEvent } from '../gateway/ztreamy-input.js';

/** At boot a broker or a USB port may come a little after the gateway, and that is no fault. */
const FIRST_CONNECT_GRACE = 5000;

export interface Connection extends SourceStatus {
  readonly state: 'connecting' | 'up' | 'down';
  readonly error?: string | undefined;
}

interface Surroundings {
  readonly gateway: Gateway;
  readonly transports: Transports;
  readonly clock: Clock;
  readonly log: Log;
}

/** Ties one transport to the gateway. */
class RunningSource {
  readonly #name: string;
  readonly #surroundings: Surroundings;
  readonly #source: Source;
  readonly #cancelGrace: () => void;
  #state: Connection['state'];
  #error: string | undefined;

  constructor(
    name: string,
    readonly options: SourceOptions,
    surroundings: Surroundings,
  ) {
    const { gateway, transports, clock } = surroundings;
    this.#name = name;
    this.#surroundings = surroundings;
    this.#state = options.http ? 'up' : 'connecting';
    this.#cancelGrace = clock.after(FIRST_CONNECT_GRACE, () => {
      if (this.#state !== 'connecting') return;
      this.#state = 'down';
      if (this.#error !== undefined) gateway.setSourceUp(name, false, this.#error);
    });
    this.#source = startSource(options, {
      gateway: gateway.setup.config.gateway,
      name,
      filters: subscriptions(options),
      messageLimit: () => gateway.setup.config.limits.message,
      transports,
      listener: this.#listener(),
      bookmark: {
        get: () => gateway.bookmarks.get(name),
        set(place) {
          gateway.bookmarks.set(name, place);
          gateway.wake();
        },
      },
    });
  }

  connection(): Connection {
    return { ...this.#source.status(), state: this.#state, error: this.#error };
  }

  stop(): Promise<void> {
    this.#cancelGrace();
    this.#surroundings.gateway.closed(this.#name);
    return this.#source.stop();
  }

  #listener(): SourceListener {
    const source = this.#name;
    const { gateway, log } = this.#surroundings;
    return {
      message: (message) => void gateway.message(source, message),
      samples: (samples) => void gateway.message(source, { samples }),
      rejected: (fault, about) => void gateway.message(source, { fault, ...about }),
      relay: (event, novelty) => collect(gateway, source, event, novelty),
      ztreamy: (event) => takeZtreamyEvent(gateway, source, event),
      fault: (message) => gateway.notify({ rule: GATEWAY_RULE, kind: 'fault', source, message }),
      opened: () => gateway.opened(source),
      bytes: (chunk) => gateway.bytes(source, chunk),
      closed: () => gateway.closed(source),
      commitSoon: () => gateway.commitSoon(),
      warn: (text) => log.warn({ source }, `${source}: ${text}`),
      up: () => {
        if (!gateway.outages.open.has(source)) log.info({ source }, `source "${source}" is up`);
        [this.#state, this.#error] = ['up', undefined];
        gateway.setSourceUp(source, true);
      },
      down: (outage) => {
        this.#error = outageText(outage);
        if (this.#state === 'connecting' || gateway.outages.open.has(source))
          log.warn({ source }, `${source}: ${this.#error}`);
        if (this.#state === 'connecting') return;
        this.#state = 'down';
        gateway.setSourceUp(source, false, this.#error);
      },
    };
  }
}

/** The daemon's transports, kept in step with its configuration. */
export class RunningSources {
  readonly #surroundings: Surroundings;
  readonly #running = new Map<string, RunningSource>();

  constructor(surroundings: Surroundings) {
    this.#surroundings = surroundings;
  }

  connection(name: string): Connection | undefined {
    return this.#running.get(name)?.connection();
  }

  /** Stops the sources that `sources` lacks or connects in another way. The others keep their port or session. */
  async retain(sources: Config['sources']): Promise<void> {
    const leaving = [...this.#running].filter(
      ([name, { options }]) => !Object.hasOwn(sources, name) || !sameConnection(options, sources[name]!),
    );
    // What is unacknowledged when a connection closes comes again.
    this.#surroundings.gateway.commit();
    for (const [name] of leaving) this.#running.delete(name);
    await Promise.all(leaving.map(([, source]) => source.stop()));
  }

  /** Starts those that are not running. */
  start(sources: Config['sources']): void {
    for (const [name, options] of Object.entries(sources))
      if (!this.#running.has(name))
        this.#running.set(name, new RunningSource(name, options, this.#surroundings));
  }
}

function sameConnection(a: SourceOptions, b: SourceOptions): boolean {
  return (
    sameTransport(a, b) &&
    (a.mqtt === undefined || subscriptions(a).join('\0') === subscriptions(b).join('\0'))
  );
}
