import { readdir } from 'node:fs/promises';

export const DEVICE = '{device}';

/** Where Linux shows each thermometer on a 1-Wire bus. */
export const W1_PROBES = '/sys/bus/w1/devices/{device}/w1_slave';

/** The names that `{device}` can stand for, by what its folder holds now. The rest of a path may not exist. */
export async function devicesFitting(pattern: string): Promise<string[]> {
  const [, folder = '', before = '', after = ''] = /^(.*[/\\])(.*)\{device\}([^/\\]*)/s.exec(pattern)!;
  const names = await readdir(folder).catch(() => []);
  return names
    .filter((name) => !name.startsWith('.') && name.startsWith(before) && name.endsWith(after))
    .map((name) => name.slice(before.length, name.length - after.length))
    .filter((device) => device !== '')
    .sort();
}

export const pathOf = (pattern: string, device: string) => pattern.split(DEVICE).join(device);
