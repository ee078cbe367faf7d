/** A file or a URL that holds a log gives all of its rows again at each poll. Only the newest tell of the present. */
import type { Remark, Sample } from '../formats/format.js';

export const UNTIMED_ROWS: Remark = {
  reason: 'rows with no time',
  detail:
    'a property comes several times with no time, so only the last is read; if the rows are of several sensors, name their field under `device_from`',
};

const timeOf = ({ time = 0 }: Sample) => (typeof time === 'number' ? time : time.local);

/** The samples for which the same message has a newer one. Where times do not tell, the later row is the newer. */
export function supersededIn(samples: readonly Sample[]): Set<Sample> {
  const newest = new Map<string, Sample>();
  for (const sample of samples) {
    const series = [sample.device, sample.part, sample.name].join('\n');
    const known = newest.get(series);
    if (!known || timeOf(sample) >= timeOf(known)) newest.set(series, sample);
  }
  const superseded = new Set(samples);
  for (const sample of newest.values()) superseded.delete(sample);
  return superseded;
}
