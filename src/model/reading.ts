/** The value of a reading. A number is always finite. */
export type Value = number | boolean | string;

/** One measurement, named, calibrated and ready for the rules. */
export interface Reading {
  readonly device: string;
  /** Already normalised: see `normaliseName`. */
  readonly property: string;
  readonly value: Value;
  /** Milliseconds since 1970 UTC: the time that the message carried, else its arrival. */
  readonly time: number;
  /** A UCUM code. */
  readonly unit?: string;
}

/** The one spelling of a property's name: `DS18B20-1.Temperature` is `ds18b20_1_temperature`. */
export function normaliseName(name: string): string {
  return name
    .normalize('NFC')
    .toLowerCase()
    .replace(/[^\p{L}\p{M}\p{N}]+/gu, '_')
    .replace(/^_|_$/g, '');
}

/** As `normaliseName`, but it keeps the wildcards. */
export function normalisePattern(pattern: string): string {
  return pattern
    .normalize('NFC')
    .toLowerCase()
    .replace(/[^\p{L}\p{M}\p{N}*?]+/gu, '_')
    .replace(/^_|_$/g, '');
}
