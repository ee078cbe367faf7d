/** For the stored maps that hold entries of several sinks, each under its sink's name and some further parts. */
import { keyOf, type StoredMap } from '../store/stored-map.js';

interface SinkEntry {
  readonly sink: string;
}

export function renameEntries<Entry extends SinkEntry>(
  map: StoredMap<Entry>,
  from: string,
  to: string,
): void {
  for (const [key, entry] of map.entries()) {
    if (entry.sink !== from) continue;
    const [, ...parts] = JSON.parse(key) as string[];
    map.delete(key);
    map.set(keyOf(to, ...parts), { ...entry, sink: to });
  }
}

export function keepEntries<Entry extends SinkEntry>(
  map: StoredMap<Entry>,
  stays: (sink: string) => boolean,
): void {
  for (const [key, { sink }] of map.entries()) if (!stays(sink)) map.delete(key);
}
