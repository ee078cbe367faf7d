import { isSignal, timestampOf, type ZtreamyEvent } from '../ztreamy/event.js';
import type { Gateway } from './gateway.js';

/** An event that was published to a source, or read by one. Its id counts once, even if its body gives nothing. */
export function takeZtreamyEvent(gateway: Gateway, source: string, event: ZtreamyEvent): void {
  const { intake, store, streams, time } = gateway;
  const now = time.peek();
  const drop = (reason: string, detail: string) => intake.discard(source, 'dropped', reason, detail, now);
  if (store.identities.has(source, event.id)) return drop('redelivered', 'it has been handled before');
  store.identities.add(source, event.id);
  streams.use(source, now);
  const relayed = { ...event, timestamp: event.timestamp ?? timestampOf(now) };
  gateway.passOn({ source, relayed }, () => {
    if (isSignal(event)) drop('command', 'it is for subscribers, and holds no data');
    else gateway.message(source, { payload: event.body, mediaType: event.syntax });
  });
}
