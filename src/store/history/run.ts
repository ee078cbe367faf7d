import type { Value } from '../../model/reading.js';
import type { StoredReading } from '../commit.js';

type SeriesName = readonly [source: string, device: string, property: string, unit?: string];

/** A run of consecutive readings, as columns of small, similar numbers, which deflate to a few bytes each. */
export type ReadingRun = readonly [
  series: SeriesName[],
  seriesIndexes: number[],
  sincePreviousArrival: number[],
  ages: number[],
  values: Value[],
];

export function toRun(readings: readonly StoredReading[]): ReadingRun {
  const run: ReadingRun = [[], [], [], [], []];
  const [series, seriesIndexes, gaps, ages, values] = run;
  const known = new Map<string, number>();
  let previous = 0;
  for (const { source, device, property, unit, arrival, time, value } of readings) {
    const key = `${source.length},${device.length},${property.length},${source}${device}${property}${unit ?? ''}`;
    let index = known.get(key);
    if (index === undefined) {
      known.set(key, (index = series.length));
      series.push(unit === undefined ? [source, device, property] : [source, device, property, unit]);
    }
    seriesIndexes.push(index);
    gaps.push(arrival - previous);
    ages.push(arrival - time);
    values.push(value);
    previous = arrival;
  }
  return run;
}

export function fromRun([series, seriesIndexes, gaps, ages, values]: ReadingRun): StoredReading[] {
  let arrival = 0;
  return seriesIndexes.map((seriesIndex, index) => {
    const [source, device, property, unit] = series[seriesIndex]!;
    arrival += gaps[index]!;
    const reading = {
      source,
      device,
      property,
      value: values[index]!,
      time: arrival - ages[index]!,
      arrival,
    };
    return unit === undefined ? reading : { ...reading, unit };
  });
}
