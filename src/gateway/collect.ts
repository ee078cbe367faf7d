import type { DerivedEvent } from '../model/derived-event.js';
import type { Gateway } from './gateway.js';

/**
 * A fleet's result at a collector. It is logged and sent on as it is; a graph is also an event on the source's stream,
 * which is how the collector's rules join what the partitions could not.
 */
export function collect(
  gateway: Gateway,
  source: string,
  event: DerivedEvent,
  novelty: 'new' | 'repeat' | 'unknown',
): void {
  const { intake, store, time } = gateway;
  if (novelty === 'repeat' || (novelty === 'unknown' && store.identities.has(source, event.id)))
    return intake.discard(
      source,
      'dropped',
      'repeat',
      'it has been collected before, as when two workers send it',
      time.peek(),
    );
  if (novelty === 'unknown') store.identities.add(source, event.id);
  gateway.relay(event);
  if (event.kind === 'graph' && event.rdf) gateway.message(source, { payload: Buffer.from(event.rdf) });
  else intake.pass(source, time.peek());
}
