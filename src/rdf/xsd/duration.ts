export type DurationType = 'duration' | 'dayTimeDuration' | 'yearMonthDuration';

/** An XML Schema duration. Both parts have the same sign. `milliseconds` may have a fraction, good to the nanosecond. */
export class Duration {
  constructor(
    readonly type: DurationType,
    readonly months: number,
    readonly milliseconds: number,
  ) {}

  toString(): string {
    const months = Math.abs(this.months);
    const time = Math.abs(this.milliseconds);
    const part = (amount: number, unit: string) => (amount >= 1 ? Math.floor(amount) + unit : '');
    const seconds = ((time % 60_000) / 1000).toFixed(9).replace(/\.?0+$/, '');
    const date = part(months / 12, 'Y') + part(months % 12, 'M') + part(time / 86_400_000, 'D');
    const clock =
      part((time / 3_600_000) % 24, 'H') +
      part((time / 60_000) % 60, 'M') +
      (seconds === '0' ? '' : `${seconds}S`);
    if (date + clock === '') return this.type === 'yearMonthDuration' ? 'P0M' : 'PT0S';
    return `${this.months < 0 || this.milliseconds < 0 ? '-' : ''}P${date}${clock && `T${clock}`}`;
  }
}

/** An `xsd:dayTimeDuration`, or `undefined` on overflow. */
export function dayTime(milliseconds: number): Duration | undefined {
  if (!(Math.abs(milliseconds) <= Number.MAX_SAFE_INTEGER)) return undefined;
  const rounded = Number.isInteger(milliseconds) ? milliseconds : Number(milliseconds.toFixed(6));
  return new Duration('dayTimeDuration', 0, rounded + 0);
}

export function yearMonth(months: number): Duration | undefined {
  const whole = Math.round(months);
  return Number.isSafeInteger(whole) ? new Duration('yearMonthDuration', whole + 0, 0) : undefined;
}

const DURATION =
  /^(-)?P(?=.)(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)D)?(?:T(?=.)(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?$/;

export function parseXsdDuration(text: string, type: DurationType): Duration | undefined {
  const parts = DURATION.exec(text);
  if (!parts) return undefined;
  if (type === 'dayTimeDuration' && (parts[2] ?? parts[3])) return undefined;
  if (type === 'yearMonthDuration' && /[DT]/.test(text)) return undefined;
  const sign = parts[1] ? -1 : 1;
  const field = (index: number) => sign * Number(parts[index] ?? 0);
  const months = yearMonth(field(2) * 12 + field(3));
  const time = dayTime(((field(4) * 24 + field(5)) * 60 + field(6)) * 60_000 + field(7) * 1000);
  return months && time && new Duration(type, months.months, time.milliseconds);
}

/** Orders two durations. Returns NaN if one has more months and the other more days, since months differ in length. */
export function compareDurations(a: Duration, b: Duration): number {
  const byMonths = Math.sign(a.months - b.months);
  const byTime = Math.sign(a.milliseconds - b.milliseconds);
  return byMonths * byTime < 0 ? NaN : byMonths || byTime;
}
