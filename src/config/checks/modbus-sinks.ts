import { didYouMean } from '../../model/suggestion.js';
import type { SinkOptions } from '../../sinks/options.js';
import { namesIn } from '../../sinks/template.js';
import { encodeValue, targetOf } from '../../sources/modbus/writes.js';
import type { TransportOptions } from '../../sources/options.js';
import { errorText } from '../../transport/outage.js';

/** Checks a Modbus sink against the register map of its source. */
export function* modbusSinkProblems(
  { modbus, write, body, states }: SinkOptions,
  sources: Readonly<Record<string, TransportOptions>>,
): Generator<[path: string[], text: string], void, void> {
  if (modbus === undefined) return;
  const buses = Object.keys(sources).filter((name) => sources[name]!.modbus !== undefined);
  if (!buses.includes(modbus))
    return yield [['modbus'], `no Modbus source is named "${modbus}"${didYouMean(modbus, buses)}`];
  if (write === undefined) return yield [['modbus'], 'say which register to write, as in `write: pump.run`'];
  const target = targetOf(sources[modbus]!.units!, write);
  if (typeof target === 'string') return yield [['write'], target];
  if (body === undefined && !states)
    return yield [['write'], 'give the values to write as `states` or `body`'];
  for (const [key, value] of Object.entries(states ?? { body })) {
    if (value === undefined || (typeof value === 'string' && namesIn(value).length > 0)) continue;
    try {
      encodeValue(target.register, typeof value === 'object' ? JSON.stringify(value) : String(value));
    } catch (error) {
      yield [states ? ['states', key] : [key], errorText(error)];
    }
  }
}
