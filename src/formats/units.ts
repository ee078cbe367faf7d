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
  'dB[mW]': ['dBm'],
  'umol/(m2.s)': ['umol/m2/s', 'umol m-2 s-1'],
  'mS/cm': ['ms/cm'],
  'uW/cm2': ['uW/cm^2'],
  'W/m2': ['W/m^2'],
  'ug/m3': ['ug/m^3'],
};

const WRITTEN_AS_CODED =
  `Pa hPa kPa MPa bar mbar atm Hz kHz MHz mV uV kV mA uA mW kW J kJ mm cm km g mg kg ms us min h
  m/s mm/h m3 m3/h L/h L/s mg/L mg/m3 mW/cm2 uS/cm dB lm N T mT uT rad rad/s deg/s Bq/m3 uSv/h`.split(/\s+/);

const codes = new Map<string, string>(WRITTEN_AS_CODED.map((code) => [code, code]));
for (const [code, spellings] of Object.entries(SPELLINGS))
  for (const spelling of [code, ...spellings]) codes.set(spelling, code);

// Case matters only for single letters and between milli and mega. Other units are often written in the wrong case.
const caseless = new Map(
  [...codes]
    .filter(([spelling]) => spelling.length > 1 && !/^[mM][A-Z]/.test(spelling))
    .map(([spelling, code]) => [spelling.toLowerCase(), code]),
);
const LONGEST_SPELLING = 16;

/** The UCUM code of a unit that we know. */
export function unitCode(written: string): string | undefined {
  const code = codes.get(written);
  if (code !== undefined || written.length > LONGEST_SPELLING) return code;
  const plain = written.replace(/[º˚]/g, '°').normalize('NFKC').replace(/μ/g, 'u');
  return codes.get(plain) ?? (/^[mM][A-Z]/.test(plain) ? undefined : caseless.get(plain.toLowerCase()));
}

const LONGEST_BRACKETS = 32;
const BRACKETED = /[([]([^()[\]]*|\[[^[\]]*\][^()[\]]*)[)\]]$/;

/** Splits `Temp (°C)` into a name and a unit. Brackets that hold no unit, as in `Temp (inside)`, stay in the name. */
export function splitUnit(label: string): { name: string; unit?: string } {
  const last = label.at(-1);
  const parts = last === ')' || last === ']' ? BRACKETED.exec(label.slice(-LONGEST_BRACKETS)) : null;
  if (!parts || parts[0].length === label.length) return { name: label };
  const written = parts[1]!.trim();
  const unit = unitCode(written) ?? (/^\S*[/°%^·]\S*$/.test(written) ? written : undefined);
  return unit === undefined ? { name: label } : { name: label.slice(0, -parts[0].length).trimEnd(), unit };
}
