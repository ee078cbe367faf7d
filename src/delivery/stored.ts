import type { QueueSize } from '../store/outbox-table.js';
import type { StoreReader } from '../store/reader.js';
import { OpenAlerts } from './open-alerts.js';
import { SinkAddresses, type RemovedSink } from './sink-addresses.js';
import { SinkRouter, type Mute, type OpenAlert } from './sink-router.js';

/** Delivery as of the last commit, with no gateway running. */
export function storedDelivery(reader: StoreReader): {
  alerts: OpenAlert[];
  mutes: Mute[];
  queued: Record<string, QueueSize>;
  removedSinks: RemovedSink[];
} {
  const router = new SinkRouter(new Map(), new OpenAlerts(reader.read), reader.read);
  const queued = reader.queued();
  const removedSinks = new SinkAddresses(reader.read, (sink) => queued[sink]).removed();
  return { alerts: router.openAlerts(), mutes: router.mutes.values(), queued, removedSinks };
}
