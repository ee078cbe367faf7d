import type { EventReading, LatestReading } from '../engine/contract.js';
import type { KnownDevice } from './device-registry.js';

/** Whether a reading has the same carried time and value as the last one of its device and property. */
export function isRepeat(reading: EventReading, last: LatestReading | undefined): boolean {
  return last !== undefined && last.carried && last.time === reading.time && last.value === reading.value;
}

/** A radio sensor's burst is over within this. */
const BURST = 2000;

/**
 * Whether a message has the very values of the device's last, and came in the same burst. Times alone cannot
 * tell: the receiver stamps each copy anew. A message that is no echo is remembered.
 */
export function isEcho(
  device: KnownDevice,
  readings: readonly EventReading[],
  varying: ReadonlySet<string>,
  arrival: number,
): boolean {
  const values = JSON.stringify(
    readings.map(({ property, value }) => varying.has(property) || [property, value]),
  );
  const { time } = readings[0]!;
  const last = device.echo;
  if (
    last?.values === values &&
    Math.abs(arrival - last.arrival) < BURST &&
    Math.abs(time - last.time) < BURST
  )
    return true;
  device.echo = { values, arrival, time };
  return false;
}
