/** A DS18B20 whose wire is loose reads -127 °C, which its libraries also give as -196.6 °F. */
import type { PropertyOptions } from '../formats/options.js';

const TEMPERATURE = /temp|therm|ds18|dallas|probe|celsius|fahrenheit|fridge|freezer|(?:^|_)t[cf]?\d*(?:_|$)/;
const OTHER_QUANTITY = /rssi|signal|power|current|attempt/;

function isCode(value: number, unit: string | undefined): boolean {
  return (value === -127 && unit !== '[degF]') || (Math.abs(value + 196.6) < 1e-4 && unit !== 'Cel');
}

/** Whether a value is that code, as it was `sent` or once `calibrated`. A property with `valid` goes by that alone. */
export function isLooseProbe(
  property: string,
  sent: number,
  sentUnit: string | undefined,
  calibrated: number,
  options: PropertyOptions | undefined,
): boolean {
  const scale = options?.scale ?? 1;
  const unit = options?.unit ?? sentUnit;
  // A register that counts tenths of a degree gives -127 for -12.7 °C.
  const inDegrees = scale > 0.5 && scale < 2;
  const asSent = inDegrees && isCode(sent, scale === 1 ? unit : sentUnit);
  if (options?.valid || !(asSent || isCode(calibrated, unit))) return false;
  if (unit !== undefined) return unit === 'Cel' || unit === '[degF]';
  return TEMPERATURE.test(property) && !OTHER_QUANTITY.test(property);
}
