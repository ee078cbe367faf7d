import type { Config } from '../config/config.js';
import { keysFitting } from '../model/glob.js';
import { normaliseName } from '../model/reading.js';

/** The `expire` of each property that has one. */
type Expiries = ReadonlyMap<string, number>;

/** What a query about the past needs from the configuration, as plain data that can go to a thread. */
export interface SiteSettings {
  readonly sources: ReadonlyMap<string, { readonly stream: string | undefined; readonly expiries: Expiries }>;
  /** By the name or pattern under `devices:`. */
  readonly devices: ReadonlyMap<string, Expiries>;
}

export function siteSettings({ sources, devices }: Pick<Config, 'sources' | 'devices'>): SiteSettings {
  const expiriesOf = ({ properties = {} }: Pick<Config['devices'][string], 'properties'>): Expiries =>
    new Map(
      Object.entries(properties).flatMap(([name, { expire }]) =>
        expire === undefined ? [] : [[normaliseName(name), expire]],
      ),
    );
  return {
    sources: new Map(
      Object.entries(sources).map(([name, source]) => [
        name,
        { stream: source.stream, expiries: expiriesOf(source) },
      ]),
    ),
    devices: new Map(Object.entries(devices).map(([key, device]) => [key, expiriesOf(device)])),
  };
}

/** Gives how long a reading stays the latest. If its source is not known, the shortest time of any source counts. */
export function lifetimes({ sources, devices }: SiteSettings) {
  const fitting = keysFitting([...devices.keys()]);
  return (device: string, property: string, source: string | undefined): number => {
    const own = fitting(device).flatMap((key) => devices.get(key)!.get(property) ?? []);
    const from = source === undefined ? [...sources.values()] : [sources.get(source)];
    return own.at(-1) ?? Math.min(...from.map((each) => each?.expiries.get(property) ?? Infinity));
  };
}
