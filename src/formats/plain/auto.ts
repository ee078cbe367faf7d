/** The format `auto`: tells JSON, label:value pairs, rows and bare values apart by how each message looks. */
import { hasGoodChecksum } from '../checksum.js';
import { rejectIfSigned } from '../devices/signatures.js';
import { eachLine } from '../each-line.js';
import { decodeForm, isForm } from './form.js';
import { reject, type DecodeContext, type Decoded, type Format } from '../format.js';
import { decodeFrame, FRAME_START } from './frame.js';
import { decodeJson } from './json.js';
import { decodePairs } from './pairs.js';
import { decodeRow } from './rows.js';
import { decodeSpacedPairs, fitsNames } from './spaced-pairs.js';
import { readTime } from '../time.js';

const JSON_START = /^(?:\{|\[\s*[[{"]|\[[^[\]]*\]$)/;
const OPENING_LABEL = /^[a-z_]\w*[:=](?!\/\/)/i;
const CLOCKS_AND_URLS = /(?:\b|(?<=\dT))(?:\d\d:\d\d(?::\d\d)?|\d:\d\d:\d\d)|:\/\//g;

const isLabelled = (line: string) =>
  OPENING_LABEL.test(line) || (/\p{L}/u.test(line) && /[:=]/.test(line.replace(CLOCKS_AND_URLS, '')));

/** What the ROMs and system libraries of ESP chips print. Some of it looks like pairs. */
const BOOT_MESSAGE =
  /^(?:ets [A-Z]|ESP-ROM:|Build:[A-Z]|mode:[DQ](?:IO|OUT),|configsip: |(?:rst|load):0x|ho \d+ tail |rst cause:|[EWIDV] \(\d+\) |\[ *\d+\]\[[EWIDV]\])/;
const SENTENCE = /^[$!][A-Z]{2}[A-Z\d]{2,4},|\*[\dA-F]{2}$/;
const RDF = /^(?:@prefix\s|@base\s|PREFIX\s|<[a-z]+:[^\s<>]*>\s)/;
const MULTIPART = /^--\S+\s+Content-Disposition:/i;
/** A measurement with tags, or with a timestamp. */
const INFLUX =
  /^[\w.-]+(?:,[\w-]+=(?:[^\s,\\]|\\.){1,256}){1,64} [\w-]+=[^\s=]|^[\w.-]+ [\w-]+=\S+ \d{10,19}$/;

/** A time before the values: `12:00:01.250 -> ` from a serial monitor, or a logger's date and time. */
const STAMP =
  /^\[?((?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4},?[T ])?\d\d?:\d\d?:\d\d?(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?)\]?(?: ->| -)?[\s,;|]+/;
/** A tuple that MicroPython prints, or the markers that some sketches put round a row. */
const ENCLOSED = /^[(<]([-+.\d][-+.\d ,;]*)[)>]$/;

function decodeLine(line: string, context: DecodeContext): Decoded {
  if (line.startsWith(FRAME_START)) return decodeFrame(line, context);
  if (line.startsWith('#') || BOOT_MESSAGE.test(line)) return { dropped: 'words' };
  rejectIfSigned(line);
  if (SENTENCE.test(line))
    reject(
      'bad checksum',
      'it is a damaged frame, or an NMEA sentence, for which the source needs `format: nmea`',
    );
  if (INFLUX.test(line))
    reject('wrong format', "it is InfluxDB's line protocol, for which the source needs `format: influx`");
  if (line.includes('":'))
    reject('bad JSON', 'it is a piece of JSON; a document must be the whole message or line');
  const stamp = STAMP.exec(line);
  const rest = stamp ? line.slice(stamp[0].length) : line;
  const decoded = isLabelled(line)
    ? decodePairs(rest, context)
    : !fitsNames(line, context) && decodeSpacedPairs(rest, context);
  if (!decoded) return decodeRow(ENCLOSED.exec(line)?.[1] ?? line, context, 'any');
  if (!stamp) return decoded;
  const time = readTime(stamp[1]);
  return 'samples' in decoded ? { samples: decoded.samples.map((sample) => ({ ...sample, time })) } : decoded;
}

const LABELLED_NUMBER = /^[\p{L}_][\p{L}\d_ ]*[:=] *[-+]?[\d.]+(?![\d.:])/u;

function decode(text: string, context: DecodeContext): Decoded {
  if (JSON_START.test(text)) return decodeJson(text, context);
  if (isForm(text, context)) return decodeForm(text, context);
  // Where the topic names the property, the payload is its value, whatever it says.
  if (context.named && !context.columns && !LABELLED_NUMBER.test(text)) return bareValue(text);
  if (RDF.test(text))
    reject('wrong format', 'it looks like RDF, for which the source needs `format: turtle` or `trig`');
  if (MULTIPART.test(text))
    reject('wrong format', 'it is a multipart form; send the fields URL-encoded, as `curl -d` does');
  const decoded = eachLine(text, context, decodeLine);
  if (context.serial || !('dropped' in decoded) || decoded.dropped !== 'words') return decoded;
  if (context.topic !== undefined && !/[\r\n]/.test(text)) return bareValue(text, context.columns);
  return reject(
    'no reading',
    'it holds no reading: send JSON, label:value pairs, CSV or a bare value, or set `format`',
  );
}

function bareValue(text: string, columns?: readonly string[]): Decoded {
  const unquoted = /^"([^"\\]*)"$/.exec(text)?.[1] ?? text;
  return { samples: [{ name: columns?.length === 1 ? columns[0]! : '', value: unquoted }] };
}

export const format: Format = { decode, hasGoodChecksum };
