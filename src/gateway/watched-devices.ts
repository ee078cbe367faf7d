import { purposeOf } from '../alerts/timer-purpose.js';
import type { Delivery } from '../delivery/delivery.js';
import type { Engine } from '../engine/engine.js';

/** The devices that have an open alert, or for which an alert is waiting out a hold or a silence. */
export function watchedDevices(engine: Engine, delivery: Delivery): Set<string> {
  const waiting = engine
    .timers()
    .flatMap(({ timer }) => purposeOf(timer.value) ?? [])
    .filter(({ purpose }) => /^(?:hold|missing) /.test(purpose));
  return new Set([...delivery.status().alerts, ...waiting].flatMap(({ device }) => device ?? []));
}
