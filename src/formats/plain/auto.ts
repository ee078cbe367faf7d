/** The format `auto`: tells JSON, label:value pairs, rows and bare values apart by how each message looks. */
import { hasGoodChecksum } from '../checksum.js';
import { rejectIfSigned } from '../devices/signatures.js';
import { eachLine, LINE_END } from '../each-line.js';
import { format as csv } from './csv.js';
import { decodeForm, isForm } from './form.js';
import { reject, type DecodeContext, type Decoded, type Format, type FormatState } from '../format.js';
import { decodeFrame, FRAME_START } from './frame.js';
import { decodeJson } from './json.js';
import { decodePairs, isDeclared } from './pairs.js';
import { logEntryOf, prefixOf, type Prefixed } from './prefixes.js';
import { decodeRow } from './rows.js';
import { decodeSpacedPairs, fitsNames } from './spaced-pairs.js';
import { readValue } from '../value.js';

const WORDS: Decoded = { dropped: 'words' };

const JSON_START = /^(?:\{|\[\s*[[{"]|\[[^[\]]*\]$)/;
const BARE_NUMBER = /^-?\d+(?:\.\d+)?$/;
const OPENING_LABEL = /^[a-z_]\w*[:=](?!\/\/)/i;
const CLOCKS_AND_URLS = /(?:\b|(?<=\dT))(?:\d\d:\d\d(?::\d\d)?|\d:\d\d:\d\d)|:\/\//g;

const isLabelled = (line: string) =>
  OPENING_LABEL.test(line) || (/\p{L}/u.test(line) && /[:=]/.test(line.replace(CLOCKS_AND_URLS, '')));

/** What the ROMs and system libraries of ESP chips print. Some of it looks like pairs. */
const BOOT_MESSAGE =
  /^(?:ets [A-Z]|ESP-ROM:|Build:[A-Z]|mode:[DQ](?:IO|OUT),|configsip: |(?:rst|load):0x|ho \d+ tail |rst cause:|[EWIDV] \(\d+\) |\[ *[\d:.]+\]\[[EWIDVC]\])/;
const SENTENCE = /^[$!][A-Z]{2}[A-Z\d]{2,4},|\*[\dA-F]{2}$/;
const RDF = /^(?:@prefix\s|@base\s|PREFIX\s|<[a-z]+:[^\s<>]*>\s)/;
const MULTIPART = /^--\S+\s+Content-Disposition:/i;
/** A measurement with tags, or with a timestamp. */
const INFLUX =
  /^[\w.-]+(?:,[\w-]+=(?:[^\s,\\]|\\.){1,256}){1,64} [\w-]+=[^\s=]|^[\w.-]+ [\w-]+=\S+ \d{10,19}$/;

/** A tuple that MicroPython prints, or the markers that some sketches put round a row. */
const ENCLOSED = /^[(<]([-+.\d][-+.\d ,;]*)[)>]$/;

function decodeLine(line: string, context: DecodeContext): Decoded {
  // A number that nothing names needs none of the tests below.
  if (!context.columns && !context.memory.confirmed && BARE_NUMBER.test(line)) return bareValue(line);
  if (line.startsWith(FRAME_START)) return decodeFrame(line, context);
  if (line.startsWith('#')) return WORDS;
  if (BOOT_MESSAGE.test(line)) return decodeLogEntry(line, context);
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
  const prefix = prefixOf(line, context.memory);
  const rest = prefix?.rest ?? line;
  const decoded = isLabelled(line)
    ? decodePairs(rest, context)
    : !fitsNames(line, context) && decodeSpacedPairs(rest, context);
  if (!decoded) return decodeRow(ENCLOSED.exec(line)?.[1] ?? line, context, 'any');
  return withProbe(rest, prefix ? withPrefix(decoded, prefix) : decoded, context.memory);
}

function withPrefix(decoded: Decoded, { time, part, remark }: Prefixed): Decoded {
  if (!('samples' in decoded)) return decoded;
  const samples = decoded.samples.map((sample) => ({
    ...sample,
    time: time ?? sample.time,
    part: sample.part ?? part,
    remark: sample.remark ?? remark,
  }));
  return { samples };
}

/** Most of a log is meant for people, so an entry is read only if it is pairs with no text among their values. */
function decodeLogEntry(line: string, context: DecodeContext): Decoded {
  const entry = logEntryOf(line);
  if (!entry || !isLabelled(entry.rest)) return WORDS;
  const decoded = decodePairs(entry.rest, context);
  const isData =
    'samples' in decoded &&
    decoded.samples.every(
      ({ name, value }) => typeof readValue(value) !== 'string' || isDeclared(name, context),
    );
  return isData ? withPrefix(decoded, entry) : WORDS;
}

const ROM = /^ROM = ((?:[\dA-F]{1,2} ){7}[\dA-F]{1,2})$/;

/** The example of the OneWire library prints a probe's address, and its temperature some lines later. */
function withProbe(line: string, decoded: Decoded, memory: FormatState): Decoded {
  memory.probe = ROM.exec(line)?.[1] ?? memory.probe;
  const { probe } = memory;
  if (probe === undefined || !line.startsWith('Temperature = ')) return decoded;
  memory.probe = null;
  return probe === null
    ? reject('no address', 'the line `ROM = …` that names its probe has not come')
    : withPrefix(decoded, { rest: line, part: probe });
}

/** Whether the text is one heading above nothing but values. On a port, such a heading would be a banner. */
function isColumn(text: string, { limits }: DecodeContext): boolean {
  const [heading = '', ...cells] = text.split(LINE_END, limits.values);
  const isText = (cell: string) => typeof readValue(cell) === 'string';
  return cells.length > 0 && /^\p{L}[^:=,;|\t]*$/u.test(heading) && isText(heading) && !cells.some(isText);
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
  if (context.polled && isColumn(text, context)) return csv.decode(text, context);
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
