/** NMEA 0183, from any talker: positions, transducers and a few marine instruments. */
import { DAY } from '../../model/duration.js';
import { checkedBody, hasGoodChecksum } from '../checksum.js';
import { eachLine } from '../each-line.js';
import { reject, type DecodeContext, type Decoded, type Format, type Sample } from '../format.js';
import { calendarTime } from '../time.js';

/** The standard allows a sentence 82 characters; some makers take more. */
const MOST_FIELDS = 256;

/** Turns the fields after a sentence's name into samples. Returns `undefined` if the sentence says that it is not valid. */
type Sentence = (fields: readonly string[], arrival: number) => Sample[] | undefined;

/** Converts `ddmm.mmmm` and its hemisphere to signed degrees. */
function degrees(text = '', hemisphere = '', most: number): number | undefined {
  const [, whole, minutes] = /^(\d{1,3})([0-5]\d(?:\.\d+)?)$/.exec(text) ?? [];
  const size = Number(whole) + Number(minutes) / 60;
  if (!(size <= most) || !/^[NSEW]$/.test(hemisphere)) return undefined;
  return hemisphere === 'S' || hemisphere === 'W' ? -size : size;
}

function position([latitude, north, longitude, east]: readonly string[], time: number | undefined): Sample[] {
  return [
    { name: 'latitude', value: degrees(latitude, north, 90), unit: 'deg', time },
    { name: 'longitude', value: degrees(longitude, east, 180), unit: 'deg', time },
  ];
}

function datedTime(clock = '', date = ''): number | undefined {
  const [, hour, minute, second, fraction] = /^(\d\d)(\d\d)(\d\d)(?:\.(\d*))?$/.exec(clock) ?? [];
  const [, day, month, year] = /^(\d\d)(\d\d)(\d\d)$/.exec(date) ?? [];
  if (hour === undefined || year === undefined) return undefined;
  return calendarTime(
    [+year + (+year < 80 ? 2000 : 1900), +month!, +day!],
    [+hour, +minute!, +second!],
    fraction,
  );
}

/** GPS counts weeks in ten bits, so an older receiver's date is early by a multiple of this. */
const ROLLOVER = 1024 * 7 * DAY;

/** Puts a date forward by whole rollovers, if that brings it within a week of its arrival. */
function withoutRollover(time: number | undefined, arrival: number): number | undefined {
  if (time === undefined) return undefined;
  const mended = time + Math.max(0, Math.round((arrival - time) / ROLLOVER)) * ROLLOVER;
  return Math.abs(mended - arrival) <= 7 * DAY ? mended : time;
}

/** Whether a sentence's mode says that its position is simulated, typed in or not valid. */
const isUnmeasured = (mode = '') => /^[SMN]$/.test(mode);
/** The qualities of a GGA fix that is typed in or simulated. */
const UNMEASURED_QUALITY = /^0?[78]$/;

/** A time of day with no date, on the day that puts it nearest to arrival. */
function undatedTime(clock: string | undefined, arrival: number): number | undefined {
  const time = datedTime(clock, '010100');
  return time && time + Math.round((arrival - time) / DAY) * DAY;
}

/** The unit of an XDR value, by the letter of its transducer's type and the letter of its unit. */
const TRANSDUCER_UNITS = new Map(
  Object.entries({
    ...{ CC: 'Cel', CF: '[degF]', CK: 'K', PB: 'bar', PP: 'Pa', HP: '%', AD: 'deg', DM: 'm', FH: 'Hz' },
    ...{ NN: 'N', RL: 'L/s', TR: '/min', UV: 'V', IA: 'A', VM: 'm3', VP: '%', EP: '%', LS: '[ppth]' },
  }),
);
const WIND_UNITS = new Map(Object.entries({ N: '[kn_i]', M: 'm/s', K: 'km/h', S: '[mi_i]/h' }));

const SENTENCES = new Map<string, Sentence>(
  Object.entries<Sentence>({
    RMC(fields, arrival) {
      if (fields[1] !== 'A' || isUnmeasured(fields[11])) return undefined;
      const time = withoutRollover(datedTime(fields[0], fields[8]), arrival);
      return [
        ...position(fields.slice(2), time),
        { name: 'speed', value: fields[6], unit: '[kn_i]', time },
        { name: 'course', value: fields[7], unit: 'deg', time },
      ];
    },
    GGA(fields, arrival) {
      if (!Number(fields[5]) || UNMEASURED_QUALITY.test(fields[5]!)) return undefined;
      const time = undatedTime(fields[0], arrival);
      return [...position(fields.slice(1), time), { name: 'altitude', value: fields[8], unit: 'm', time }];
    },
    GLL: (fields, arrival) =>
      fields[5] === 'A' && !isUnmeasured(fields[6])
        ? position(fields, undatedTime(fields[4], arrival))
        : undefined,
    XDR(fields) {
      const groups = Array.from({ length: (fields.length + 1) / 4 }, (_, at) =>
        fields.slice(at * 4, at * 4 + 4),
      );
      const names = groups.map(([, , , name], index) => name || `${index}`);
      return groups.map(([type, value, unit], index) => {
        const name = names[index]!;
        // Some talkers number their transducers, or name them all after one chip.
        const tells = !/^\d+$/.test(name) && names.indexOf(name) === names.lastIndexOf(name);
        return {
          name: tells ? name : `${type}_${name}`,
          value,
          unit: TRANSDUCER_UNITS.get(`${type}${unit}`),
        };
      });
    },
    MWV([angle, reference, speed, unit = '', status]) {
      if (status !== 'A') return undefined;
      const wind = reference === 'T' ? 'true_wind' : 'wind';
      return [
        { name: `${wind}_angle`, value: angle, unit: 'deg' },
        { name: `${wind}_speed`, value: speed, unit: WIND_UNITS.get(unit) },
      ];
    },
    MTW: ([value]) => [{ name: 'water_temperature', value, unit: 'Cel' }],
    DPT: ([value]) => [{ name: 'depth', value, unit: 'm' }],
    HDT: ([value]) => [{ name: 'heading', value, unit: 'deg' }],
  }),
);

function decodeLine(line: string, { arrival }: DecodeContext): Decoded {
  if (!/^[$!]/.test(line)) reject('wrong shape', 'an NMEA sentence begins with "$", and this does not');
  const body = checkedBody(line) ?? reject('bad checksum', "the sentence's checksum is wrong or missing");
  const [name = '', ...fields] = body.split(',', MOST_FIELDS);
  // A name that begins with P is a maker's own, whatever it ends in.
  const sentence = name.startsWith('P') ? undefined : SENTENCES.get(name.slice(2));
  if (!sentence) return { dropped: 'other sentence' };
  const samples = sentence(fields, arrival);
  return samples ? { samples } : { dropped: 'no fix' };
}

export const format: Format = {
  decode: (text, context) => eachLine(text, context, decodeLine),
  hasGoodChecksum,
};
