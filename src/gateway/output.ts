import type { DraftEvent, InputEvent } from '../engine/contract.js';
import { GATEWAY_RULE, type DerivedEvent } from '../model/derived-event.js';
import type { Quad } from '../rdf/term.js';
import type { Notice } from '../store/commit.js';
import type { CommitSchedule } from './commit-schedule.js';
import type { Committer } from './committer.js';
import type { GatewayOptions } from './contract.js';
import type { Delivery } from '../delivery/delivery.js';
import type { EventMaker } from './event-maker.js';
import { evidenceOf } from './evidence.js';
import type { RuleEngine } from './rule-engine.js';
import type { Setup } from './setup.js';

/** Read at each use, since a reload replaces the first two. */
interface Running {
  readonly setup: Setup;
  readonly engine: RuleEngine;
  readonly delivery: Delivery;
}

interface Parts {
  readonly events: EventMaker;
  readonly committer: Committer;
  readonly schedule: CommitSchedule;
}

/** Puts what ticks produce into the next commit and before the sinks. Nothing leaves until that commit. */
export class Output {
  readonly #running: Running;
  readonly #parts: Parts;
  readonly #options: Pick<GatewayOptions, 'log' | 'echo' | 'withoutEvidence'>;

  constructor(running: Running, parts: Parts, options: GatewayOptions) {
    this.#running = running;
    this.#parts = parts;
    this.#options = options;
  }

  /** An input that the engine has taken. */
  accepted(event: InputEvent, arrival: number): void {
    const { group, wanted } = this.#parts.committer;
    if (wanted.sourceEvents) group.sourceEvents.push(event);
    if (!('readings' in event)) return;
    const { setup, delivery } = this.#running;
    for (const reading of event.readings) {
      const { device, property, value, time, unit } = reading;
      if (wanted.readings || setup.config.history > 0)
        group.readings.push({ device, property, value, time, unit, source: event.source, arrival });
      if (this.#options.echo) group.announced.push(this.#parts.events.echoReading(reading));
      delivery.forward(reading);
    }
  }

  rejected(time: number, source: string, reason: string): void {
    const { committer, events } = this.#parts;
    if (this.#options.echo)
      committer.group.announced.push(events.echo(time, { kind: 'rejected', source, reason }));
  }

  /** Call it before the engine takes more input, which would change the evidence. */
  derived(draft: DraftEvent): void {
    const { setup, engine } = this.#running;
    const evidence = this.#options.withoutEvidence ? undefined : evidenceOf(draft, setup, engine);
    this.emit(this.#parts.events.derived(draft), evidence);
  }

  notice(time: number, notice: Notice & Pick<DerivedEvent, 'source'>): void {
    this.emit(this.#parts.events.notice(time, notice));
  }

  emit(event: DerivedEvent, evidence?: readonly Quad[]): void {
    const { log } = this.#options;
    if (event.kind === 'fault') log.error({ rule: event.rule, id: event.id }, event.message ?? '');
    else if (event.rule === GATEWAY_RULE) log.info({ id: event.id }, event.message ?? '');
    const { group } = this.#parts.committer;
    group.stored.push({ event, evidence });
    group.announced.push(event);
    this.#running.delivery.route(event);
    this.#parts.schedule.soon();
  }
}
