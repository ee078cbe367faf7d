import type { CompiledAlert } from '../../alerts/compile.js';
import { selects } from '../../alerts/standing.js';
import type { DeclaredDevice } from '../../engine/contract.js';
import { DAY } from '../../model/duration.js';
import { instantOfLocal } from '../../rdf/local-time.js';
import { formatTime } from '../../sinks/messages/time-format.js';
import type { SinkOptions } from '../../sinks/options.js';
import { Schedule, type Place } from '../../sinks/schedule.js';
import { concernOf, isCommandSink, selectionOf } from '../../sinks/selection.js';
import type { Config } from '../config.js';
import { devicesByPattern } from '../device-patterns.js';

/** One fixed week stands for all, so that a check gives the same answer on any day. */
const A_MONDAY = Date.UTC(2026, 0, 12);

/** The first stretch of the week in which none of these sinks is on duty, in words. */
function firstGap(sinks: readonly SinkOptions[], place: Place): string | undefined {
  const schedules = sinks.map((sink) => new Schedule(sink, place));
  const isCovered = (time: number) => schedules.some((schedule) => schedule.onDuty(time));
  const start = instantOfLocal(A_MONDAY, place.zone);
  const next = (covered: boolean, from: number) => {
    for (
      let time = from;
      time < from + 7 * DAY;
      time = Math.min(...schedules.map((each) => each.nextChange(time)))
    )
      if (isCovered(time) === covered) return time;
    return undefined;
  };
  const onDuty = next(true, start);
  if (onDuty === undefined) return 'at any time';
  const from = next(false, onDuty);
  if (from === undefined) return undefined;
  const text = (time: number) => formatTime(new Date(time).toISOString(), '%a %H:%M', place.zone);
  return `from ${text(from)} to ${text(next(true, from) ?? from)}`;
}

/** Warns of an alert whose sinks are all off duty at some time of the week. Relays and databases tell nobody, so do not count. */
export function* dutyGaps(
  { sinks, gateway, timezone: zone, location }: Config,
  alerts: readonly CompiledAlert[],
  written: readonly DeclaredDevice[],
): Generator<string> {
  const tellers = Object.entries(sinks).filter(
    ([, sink]) => !sink.states && !isCommandSink(sink) && sink.format === 'json',
  );
  if (!tellers.some(([, { during }]) => during !== undefined)) return;
  const { devices, tagsOf } = devicesByPattern(written);
  const tags = (device: string) => tagsOf?.(device);
  const gaps = new Map<string, string | undefined>();
  for (const { name: rule, definition } of alerts) {
    const { perDevice, momentary, severity } = definition;
    const listed = devices.filter(
      (device) => perDevice && selects(definition, device.name, () => device.tags),
    );
    const kind = momentary ? 'match' : 'raised';
    for (const device of listed.length > 0 ? listed.map(({ name }) => name) : [undefined]) {
      const event = { id: '', time: '', gateway, rule, kind, severity, device } as const;
      // A device that is not listed may fit any sink's `devices`.
      const anyDevice = perDevice && device === undefined && { devices: undefined };
      const takers = tellers.filter(
        ([name, sink]) =>
          selectionOf(name, sink, tags)(event) && concernOf({ ...sink, ...anyDevice }, tags)(event),
      );
      if (takers.length === 0) continue;
      const key = JSON.stringify(takers.map(([name]) => name));
      if (!gaps.has(key))
        gaps.set(
          key,
          firstGap(
            takers.map(([, sink]) => sink),
            { zone, location },
          ),
        );
      const gap = gaps.get(key);
      if (gap === undefined) continue;
      yield (
        `alert ${JSON.stringify(rule)}: no sink takes it${device === undefined ? '' : ` for ${device}`} ${gap}, ` +
        "so nobody is told until then; widen a sink's `during`, or add a sink"
      );
      break;
    }
  }
}
