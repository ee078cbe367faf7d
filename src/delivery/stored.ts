import type { StoreReader } from '../store/reader.js';
import type { DeliverySettings } from './context.js';
import { OpenAlerts } from './open-alerts.js';
import { SinkAddresses } from './sink-addresses.js';
import { SinkRouter } from './sink-router.js';

/** Delivery as a start with these sinks would find it, with no gateway running. */
export function storedDelivery(reader: StoreReader, sinks: DeliverySettings['sinks'], now: number) {
  const router = new SinkRouter(new Map(), new OpenAlerts(reader.read), reader.read, () => now);
  const [kept, queued, aside] = [reader.queued(), reader.queued('waiting'), reader.queued('aside')];
  const addresses = new SinkAddresses(reader.read, (sink) => kept[sink]);
  for (const [from, to] of addresses.configure(sinks, Object.keys(kept), now).renamed)
    for (const sizes of [queued, aside]) sizes[to] = sizes[from]!;
  return {
    ...router.status(),
    queued,
    aside,
    removedSinks: addresses.removed(),
  };
}
