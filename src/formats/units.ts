/** Units as people write them, and their UCUM codes. */

const SPELLINGS: Readonly<Record<string, readonly string[]>> = {
  Cel: ['C', '°C', '*C', '^C', "'C", 'oC', 'degC', 'deg C', 'degrees C', 'Celsius', 'degrees Celsius', '° C'],
  '[degF]': ['F', '°F', '*F', "'F", 'oF', 'degF', 'deg F', 'degrees F', 'Fahrenheit', '° F'],
  K: ['Kelvin'],
  '%': ['%RH', '% RH', 'RH%', '%rF', 'percent', 'pct'],
  deg: ['°', 'degrees'],
  lx: ['lux'],
  '[ppm]': ['ppm'],
  '[ppb]': ['ppb'],
  '[psi]': ['psi'],
  '[pH]': ['pH'],
  'mm[Hg]': ['mmHg'],
  "[in_i'Hg]": ['inHg'],
  '[ft_i]': ['ft', 'feet'],
  '[in_i]': ['inch', 'inches'],
  '[mi_i]/h': ['mph'],
  '[kn_i]': ['kn', 'kt', 'knots'],
  'km/h': ['kph', 'kmh'],
  'm/s2': ['m/s^2'],
  m: ['meters', 'metres'],
  s: ['sec', 'seconds'],
  V: ['volts'],
  A: ['amps'],
  W: ['watts'],
  'W.h': ['Wh'],
  'kW.h': ['kWh'],
  'mA.h': ['mAh'],
  'V.A': ['VA'],
  Ohm: ['Ω', 'ohms'],
  kOhm: ['kΩ', 'KOhms'],
  L: ['l', 'liters', 'litres'],
  mL: ['ml'],
  'L/min': ['l/min'],
  '/min': ['rpm', 'bpm'],
  // UCUM has no level that is relative to a milliwatt, so this code says it in an annotation.
  'dB{mW}': ['dBm'],
  'umol/(m2.s)': ['umol/m2/s', 'umol m-2 s-1'],
  'mS/cm': ['ms/cm'],
  'uW/cm2': ['uW/cm^2'],
  'W/m2': ['W/m^2'],
  'ug/m3': ['ug/m^3'],
};

const WRITTEN_AS_CODED =
  `Pa hPa kPa MPa bar mbar atm Hz kHz MHz mV uV kV mA uA mW kW J kJ mm cm km g mg kg ms us min h
  m/s mm/h m3 m3/h L/h L/s mg/L mg/m3 mW/cm2 uS/cm dB lm N T mT uT rad rad/s deg/s Bq/m3 uSv/h`.split(/\s+/);

/** Units that are known only in this case, and that stay in a name: `Weight (lbs)` is the property `weight_lbs`. */
const FURTHER: Readonly<Record<string, string>> = {
  '[lb_av]': 'lb lbs Lbs LBS pounds',
  '[oz_av]': 'oz',
  '[ppth]': '‰',
  '{NTU}': 'NTU',
  '{count}': 'counts ticks pulses steps',
  g: 'grams',
  kg: 'kgs',
  deg: 'degs',
  s: 'secs',
  min: 'mins',
  h: 'hrs',
  'L/min': 'lpm LPM',
  '{gal}': 'gal gallons',
  V: 'Volt volt',
  W: 'Watt watt',
  'dB{A}': 'dBA dB(A)',
  'A.h': 'Ah',
  'MW.h': 'MWh',
  'kV.A': 'kVA',
  'N.m': 'Nm',
  By: 'bytes',
  ...Object.fromEntries(
    'uS mS kN MW Mg pA nA nm um uL ug kT MOhm mOhm'.split(' ').map((code) => [code, code]),
  ),
};

/** Short symbols that are often written in the wrong case, and then still mean nothing else. */
const MISCASED = 'KG Kg KM Km CM HZ hz pa PH ph Ph DB db KW Kw kw WH wh LX Lx FT KV KJ va'.split(' ');

const usual = new Map<string, string>(WRITTEN_AS_CODED.map((code) => [code, code]));
for (const [code, spellings] of Object.entries(SPELLINGS))
  for (const spelling of [code, ...spellings]) usual.set(spelling, code);

const MILLI_OR_MEGA = /^[mM][A-Z]/;
const caseless = new Map(
  [...usual]
    .filter(([spelling]) => spelling.length > 1 && !MILLI_OR_MEGA.test(spelling))
    .map(([spelling, code]) => [spelling.toLowerCase(), code]),
);

const codes = new Map(usual);
for (const [code, spellings] of Object.entries(FURTHER))
  for (const spelling of spellings.split(' ')) codes.set(spelling, code);
for (const spelling of MISCASED) codes.set(spelling, caseless.get(spelling.toLowerCase())!);

const LONGEST_SPELLING = 16;
const plainly = (written: string) => written.replace(/[º˚]/g, '°').normalize('NFKC').replace(/μ/g, 'u');
const inAnyCase = (plain: string) =>
  MILLI_OR_MEGA.test(plain) ? undefined : caseless.get(plain.toLowerCase());

/** The UCUM code of a unit that we know. In a symbol of one or two letters, case tells units apart: `uS` is not `us`. */
export function unitCode(written: string): string | undefined {
  const code = codes.get(written);
  if (code !== undefined || written === '' || written.length > LONGEST_SPELLING) return code;
  const plain = plainly(written);
  return codes.get(plain) ?? (/^[a-z]{2}$/i.test(plain) ? undefined : inAnyCase(plain));
}

/** One word of letters and signs, in which a digit can only be a power. */
const UNIT_LIKE = /^\/?(?:[\p{L}%‰°º*"'$€£](?:\^?-?[23]|\^?-1|[⁻¹²³]{1,2})?[/·.]?)+$/u;
/** These follow a number and are no unit: they make it a rank, a time, a position or a multiple. */
const NO_UNIT = /^(?:st|nd|rd|th|[ap]\.?m\.?|[AP]M|[eESkM]|thousand|million|billion)$/;

/** Whether a word after a number could be a unit that we do not know. */
export const isUnitLike = (word: string) =>
  word.length <= LONGEST_SPELLING && UNIT_LIKE.test(word) && !NO_UNIT.test(word);

const LONGEST_BRACKETS = 32;
const BRACKETED = /[([]([^()[\]]*|\[[^[\]]*\][^()[\]]*)[)\]]$/;

/** Splits `Temp (°C)` into a name and a unit. Brackets that hold no unit, as in `Temp (inside)`, stay in the name. */
export function splitUnit(label: string): { name: string; unit?: string | undefined } {
  const last = label.at(-1);
  const parts = last === ')' || last === ']' ? BRACKETED.exec(label.slice(-LONGEST_BRACKETS)) : null;
  if (!parts || parts[0].length === label.length) return { name: label };
  const written = parts[1]!.trim();
  const plain = plainly(written);
  const hasSigns = /^\S*[/°%^·]\S*$/.test(written);
  const leavesName = hasSigns || usual.has(plain) || inAnyCase(plain) !== undefined;
  return {
    name: leavesName ? label.slice(0, -parts[0].length).trimEnd() : label,
    unit: unitCode(written) ?? (hasSigns ? written : undefined),
  };
}
