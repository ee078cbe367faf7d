import { DAY } from './duration.js';

const digits = (count: number, width: number) =>
  Array.from({ length: count }, (_, number) => String(number).padStart(width, '0'));
const [TWO_DIGITS, THREE_DIGITS] = [digits(60, 2), digits(1000, 3)];

let lastDay = NaN;
let lastDate = '';

/** As `toISOString`, but the date is worked out only when it differs from the last one's, which is seldom. */
export function isoTime(milliseconds: number): string {
  const time = Math.trunc(milliseconds);
  const day = Math.floor(time / DAY);
  if (day !== lastDay) {
    lastDate = new Date(time).toISOString().slice(0, -'00:00:00.000Z'.length);
    lastDay = day;
  }
  const sinceMidnight = time - day * DAY;
  const seconds = Math.floor(sinceMidnight / 1000);
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  return `${lastDate}${TWO_DIGITS[hours]}:${TWO_DIGITS[minutes % 60]}:${TWO_DIGITS[seconds % 60]}.${THREE_DIGITS[sinceMidnight % 1000]}Z`;
}
