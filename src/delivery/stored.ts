import type { Total } from '../store/outbox-table.js';
import type { StoreReader } from '../store/reader.js';
import { SinkRouter, type Mute, type OpenAlert } from './sink-router.js';

/** Delivery as of the last commit, with no gateway running. */
export function storedDelivery(reader: StoreReader): {
  alerts: OpenAlert[];
  mutes: Mute[];
  queued: Record<string, Total>;
} {
  const router = new SinkRouter(new Map(), reader.read);
  return { alerts: router.openAlerts(), mutes: router.mutes.values(), queued: reader.queued() };
}
