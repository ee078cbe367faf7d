// Works out what is on a serial port by listening to it. Nothing is ever written to the port.
import { formats, type FormatName } from '../formats/formats.js';
import { SIGNATURES as DEVICE_SIGNATURES } from '../formats/devices/signatures.js';
import { Rejection, type Format } from '../formats/format.js';
import { FRAME_START } from '../formats/plain/frame.js';
import { isNoise } from '../formats/lines.js';
import { readValue } from '../formats/value.js';
import { normaliseName, type Value } from '../model/reading.js';
import { errorText } from '../transport/outage.js';
import { decodeLines, listen, type Capture } from './listen.js';

/** The baud rates to try, the commonest first. */
export const BAUD_RATES = [115_200, 9600, 57_600, 38_400, 19_200, 4800, 74_880, 230_400, 250_000];
const NOISE_SAMPLE = 12;

/**
 * The formats to try in order, each with a pattern that identifies its lines. `auto` is last, since it would misread
 * the others. A format of blocks needs no pattern, since it finds none in anything else.
 */
const SIGNATURES: readonly (readonly [FormatName, RegExp])[] = [
  ['nmea', /^[$!][A-Z]{5},.*\*[\dA-F]{2}$/],
  ['dsmr', /^/],
  ['vedirect', /^/],
  ['rflink', DEVICE_SIGNATURES.rflink.line],
  ['senml', /^\[\s*\{.*"b?n"\s*:/],
  ['rtl_433', /^\{.*"model"\s*:.*"(?:id|channel)"\s*:/],
  ['influx', /^[\w-]+(?:,[\w-]+=[^\s,]+)+ [\w-]+=|^[\w-]+ [\w-]+=\S+ \d{10,19}$/],
  ['auto', /^/],
];

export interface DetectedDevice {
  readonly baud: number;
  readonly format: FormatName;
  /** Whether the device runs our own firmware. */
  readonly firmware: boolean;
  /** One line as it came. */
  readonly example: string;
  /** The latest value of each property. */
  readonly values: Readonly<Record<string, Value>>;
}

export type SurveyedPort = { readonly path: string } & (DetectedDevice | { readonly problem: string });

interface Candidate {
  readonly name: FormatName;
  readonly signature: RegExp;
  readonly format: Format;
}

/** Finds a port's baud rate and format. `patience` is how long the device may take to say something, at each baud rate. */
export async function survey(path: string, patience: number): Promise<SurveyedPort> {
  const candidates = await Promise.all(
    SIGNATURES.map(async ([name, signature]) => ({
      name,
      signature,
      format: (await formats[name].load()).format,
    })),
  );
  const noisy = ({ tail }: Capture) => tail.length >= NOISE_SAMPLE && isNoise(tail);
  try {
    for (const baud of BAUD_RATES) {
      const capture = await listen(
        path,
        baud,
        patience,
        (capture) => noisy(capture) || understand(capture, candidates)?.sure === true,
      );
      const understood = understand(capture, candidates);
      // Amid noise, a digit and a newline can come by chance, so only a line with a checksum counts then.
      if (understood && (understood.checksummed || !noisy(capture)))
        return { path, baud, ...understood.found };
      // At a wrong baud rate a device still makes some bytes, so silence is silence at every rate.
      if (capture.silent && baud === BAUD_RATES[0]) {
        return { path, problem: 'it said nothing; if it speaks seldom, try a longer --wait' };
      }
      if (capture.tail.length >= NOISE_SAMPLE && !noisy(capture)) {
        const text = capture.tail.toString().trim().split('\n').at(-1)!.slice(0, 60);
        return { path, problem: `at ${baud} baud it prints text with no reading in it, such as "${text}"` };
      }
    }
  } catch (error) {
    return { path, problem: errorText(error) };
  }
  return { path, problem: 'it gives no text at any usual baud rate; it may speak a binary protocol' };
}

function understand(capture: Capture, candidates: readonly Candidate[]) {
  for (const { name, signature, format } of candidates) {
    const lines = decodeLines(capture, format).filter(({ text }) => signature.test(text));
    const useful = lines.flatMap(({ text, result }) =>
      'samples' in result && result.samples.length > 0 ? [{ text, ...result }] : [],
    );
    // A GPS receiver with no fix, or our board with a broken wire, gives no reading, but its checksum identifies it.
    const checksummed = lines.findLast(({ text }) => format.hasGoodChecksum?.(text));
    const example = useful.at(-1)?.text ?? checksummed?.text;
    if (example === undefined) continue;
    const values = useful.flatMap(({ samples }) =>
      samples.flatMap((sample) => {
        const value = readValue(sample.value);
        return value === undefined ? [] : [[normaliseName(sample.name) || 'value', value] as const];
      }),
    );
    const firmware = example.startsWith(FRAME_START);
    // `auto` reads the lines of a VE.Direct block long before a whole block has come.
    const foreign = lines.some(
      ({ result }) => result instanceof Rejection && result.reason === 'wrong format',
    );
    const cameRound = new Set(values.map(([name]) => name)).size < values.length;
    return {
      found: {
        format: name,
        firmware,
        example: example.trim().split('\r\n')[0]!,
        values: Object.fromEntries(values),
      },
      checksummed: checksummed !== undefined,
      // Some sketches spread their values over several lines: all have come once the first comes round again.
      sure:
        firmware ||
        (checksummed !== undefined && lines.length >= 30) ||
        (!foreign && useful.length >= 3 && cameRound),
    };
  }
  return undefined;
}
