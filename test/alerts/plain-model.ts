/** What the manual says of alerts, written as a loop over minutes, with no rules. `undefined` is unknown. */

const above = (value, limit) => (value === undefined ? undefined : value > limit);
const not = (a) => (a === undefined ? undefined : !a);
const and = (a, b) => (a === false || b === false ? false : a && b);
const or = (a, b) => not(and(not(a), not(b)));
const greatest = (values) => (values.length > 0 ? Math.max(...values) : undefined);

export const CONDITIONS = {
  'x > 1': ({ latest }) => above(latest('x'), 1),
  'x > 1 and y > 0': ({ latest }) => and(above(latest('x'), 1), above(latest('y'), 0)),
  'x > 2 or not b.y': ({ latest }) => or(above(latest('x'), 2), not(above(latest('y', 'b'), 0))),
  'max(x, 4m) > 1': ({ covered, stood }) => above(covered(4) ? greatest(stood(4)) : undefined, 1),
  'change(x, 6m) > 0': ({ covered, stood }) => (covered(6) ? above(stood(6).at(-1), stood(6)[0]) : undefined),
  'count(x > 1, 5m) >= 2': ({ within }) => within(5).filter((x) => x > 1).length >= 2,
  'count(x, today) > 3': ({ today }) => today().length > 3,
};
export const CLEARS = {
  'x < 1': ({ latest }) => not(above(latest('x'), 0)),
  'y == 0': ({ latest }) => not(above(latest('y'), 0)),
};

export const ORIGIN = '2026-03-10T23:30:00Z';
const MIDNIGHT = 30;
export const PERIOD = { text: '23:40-00:15', start: 10, end: 45 };

export class PlainModel {
  readonly events = [];
  readonly #alert;
  readonly #expire;
  readonly #devices;
  #now = 0;
  /** Lags `#now` until a minute's expiries are over, since edges of the calendar come after them. */
  #calendar = 0;
  #down = false;
  #downSince;

  /** `alert` has `when` or `missing`, and its durations in minutes. */
  constructor(alert, names, expire) {
    this.#alert = alert;
    this.#expire = expire ?? Infinity;
    this.#devices = names.map((name) => ({ name, readings: [], deadline: alert.missing }));
  }

  /** With `stopped`, the gateway does not run until `minute`. */
  pass(minute, stopped = false) {
    const { for: hold, remind, missing } = this.#alert;
    if (stopped) this.setUp(true, minute);
    while (this.#now < minute) {
      const now = ++this.#now;
      this.#judge(now - 1);
      this.#calendar = now;
      this.#judge();
      for (const device of this.#devices) {
        if (device.deadline === now && stopped) device.deadline = minute + missing;
        else if (device.deadline === now) device.silent = true;
        if (device.keptUntil === now) device.keptUntil = undefined;
        if (device.raised === undefined && now >= device.since + hold) this.#raise(device);
        const due = now > device.raised && (now - device.raised) % remind === 0;
        if (due && !(stopped && now + remind <= minute)) this.#emit('reminder', device);
      }
      this.#judge();
    }
  }

  read(name, values) {
    const device = this.#devices.find((each) => each.name === name);
    for (const [property, value] of Object.entries(values))
      device.readings.push({ property, value, time: this.#now });
    device.silent = false;
    device.deadline = this.#now + this.#alert.missing;
    this.#judge();
  }

  setUp(up, minute = this.#now) {
    const heard = this.#devices.filter(({ readings }) => readings.length > 0);
    if (up !== this.#down) return;
    this.#down = !up;
    if (!up) this.#downSince = minute;
    const [{ missing }, outage] = [this.#alert, minute - this.#downSince];
    for (const device of heard.length > 1 ? heard : []) {
      if (!up) device.left = device.deadline - minute;
      device.deadline = up ? minute + (outage < missing ? device.left : missing) : undefined;
    }
  }

  /** Spans are as they were at `movedTo`. */
  #judge(movedTo = this.#now) {
    const { when, clear, during, for: hold } = this.#alert;
    const inside = !during || (this.#calendar >= PERIOD.start && this.#calendar < PERIOD.end);
    for (const device of this.#devices) {
      const view = this.#viewOf(device, movedTo);
      const holds = and(inside, when ? CONDITIONS[when](view) : device.silent === true);
      if (holds) {
        device.since ??= this.#now;
        if (!hold && device.raised === undefined) this.#raise(device);
      } else if (device.raised === undefined) device.since = undefined;
      else if (device.keptUntil !== undefined) continue;
      else if (!inside || (clear ? CLEARS[clear](view) : holds === false)) {
        device.raised = device.since = undefined;
        this.#keep(device, this.#alert.min_off);
        this.#emit('cleared', device);
      }
    }
  }

  #viewOf(device, movedTo) {
    const of = (property, { readings } = device) =>
      readings.filter((reading) => reading.property === property);
    const since = (start) => of('x').flatMap(({ time, value }) => (time >= start ? [value] : []));
    return {
      latest: (property, name = device.name) => {
        const last = of(
          property,
          this.#devices.find((each) => each.name === name),
        ).at(-1);
        return last && this.#now < last.time + this.#expire ? last.value : undefined;
      },
      covered: (minutes) => of('x')[0]?.time + minutes <= movedTo,
      within: (minutes) => since(movedTo - minutes + 1),
      stood: (minutes) =>
        of('x').flatMap(({ time, value }, index, all) => {
          const until = Math.min(time + this.#expire, all[index + 1]?.time ?? Infinity);
          return until > movedTo - minutes ? [value] : [];
        }),
      today: () => since(this.#calendar >= MIDNIGHT ? MIDNIGHT : 0),
    };
  }

  #raise(device) {
    if (device.keptUntil !== undefined) return;
    device.raised = this.#now;
    this.#keep(device, this.#alert.min_on);
    this.#emit('raised', device);
  }

  #keep(device, least) {
    device.keptUntil = least && this.#now + least;
  }

  #emit(kind, { name }) {
    this.events.push(`${this.#now} subject ${kind} ${name}`);
  }
}
