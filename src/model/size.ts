const UNITS = [
  ['GB', 1e9],
  ['GiB', 2 ** 30],
  ['MB', 1e6],
  ['MiB', 2 ** 20],
  ['kB', 1000],
  ['KiB', 1024],
  ['B', 1],
] as const;

/** Bytes in `64MB`, `1.5 GiB` or `512`, in any letter case; `undefined` for any other text. */
export function parseSize(text: string): number | undefined {
  const [, amount, written] = /^(\d+(?:\.\d+)?) ?([a-z]*)$/i.exec(text) ?? [];
  const unit = UNITS.find(([name]) => name.toLowerCase() === (written || 'B').toLowerCase());
  return amount === undefined || !unit ? undefined : Math.round(Number(amount) * unit[1]);
}

/** Writes a size exactly if a unit divides it, and otherwise to one decimal. */
export function formatSize(bytes: number): string {
  const [name, size] =
    UNITS.find(([, size]) => bytes >= size && bytes % size === 0 && bytes < 1000 * size) ??
    UNITS.find(([name, size]) => bytes >= size && !name.includes('i')) ??
    UNITS[6];
  return `${Number((bytes / size).toFixed(1))}${name}`;
}
