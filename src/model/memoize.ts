const MOST_KEYS = 20_000;

/** Caches a pure function, in bounded memory, for keys that recur row after row. */
export function memoize<Key, Result>(compute: (key: Key) => Result): (key: Key) => Result {
  const known = new Map<Key, Result>();
  return (key) => {
    let result = known.get(key);
    if (result === undefined) {
      if (known.size >= MOST_KEYS) known.clear();
      known.set(key, (result = compute(key)));
    }
    return result;
  };
}
