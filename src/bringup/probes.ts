import { readFile } from 'node:fs/promises';
import { readW1 } from '../formats/devices/w1.js';
import { devicesFitting, pathOf, W1_PROBES } from '../transport/files/pattern.js';

export interface Probe {
  readonly id: string;
  /** Its temperature, or why it gave none. */
  readonly says: string;
}

/** Finds the thermometers on the 1-Wire buses, and reads each once. The bus's other entries have no such file. */
export async function findProbes(pattern = W1_PROBES): Promise<Probe[]> {
  const probes: Probe[] = [];
  for (const id of await devicesFitting(pattern)) {
    const text = await readFile(pathOf(pattern, id), 'latin1').catch(() => undefined);
    if (text === undefined) continue;
    const { value, failure } = readW1(text.trim()) ?? { failure: 'gave no reading' };
    probes.push({ id, says: failure ? `it ${failure}` : `${value} °C` });
  }
  return probes;
}
