/** Stored readings, for plots and as CSV. A series is named by a `device` and a `property` parameter, in pairs. */
import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import type { FastifyReply } from 'fastify';
import { BYTE_ORDER_MARK, CSV_HEADER, csvLine } from '../../formats/reading-lines.js';
import type { Gateway } from '../../gateway/gateway.js';
import type { Reading } from '../../model/reading.js';
import type { TimeRange } from '../../store/history/contract.js';
import type { HistoryReader } from '../../store/history/history-reader.js';
import { parametersOf, HttpError, timeIn, whileConnected } from '../request.js';
import { inSlices } from '../slices.js';
import { Curve } from './curve.js';
import { episodes } from './events.js';

const MOST_SERIES = 32;
const USUAL_RANGE = 3_600_000;
/** A plot reads summaries where they cut its range into at least this many parts. Those of a year are its days. */
const LEAST_SUMMARIES = 300;
const WRITE_SIZE = 64_000;

function selectionIn({ request }: FastifyReply, gateway: Gateway) {
  const parameters = parametersOf(request);
  const [devices, properties] = [parameters.getAll('device'), parameters.getAll('property')];
  if (devices.length !== properties.length || devices.length > MOST_SERIES)
    throw new HttpError(400, `give a \`property\` for each \`device\`, and at most ${MOST_SERIES}`);
  const series = devices.map((device, index) => ({ device, property: properties[index]! }));
  const now = gateway.time.peek();
  return {
    series,
    now,
    since: timeIn(parameters, 'since', gateway),
    until: timeIn(parameters, 'until', gateway),
    indexOf: ({ device, property }: Reading) =>
      series.findIndex((one) => one.device === device && one.property === property),
  };
}

/** Visits what `read` gives for each stretch of the range, and lets the rules run between stretches too. */
function visitHistory<Item>(
  { store }: Gateway,
  range: TimeRange,
  signal: AbortSignal,
  read: (history: HistoryReader, stretch: TimeRange) => Iterable<Item>,
  visit: (item: Item) => void | Promise<void>,
): Promise<void> {
  const items = store.fromHistory(function* (history) {
    for (const stretch of history.stretches(range)) {
      yield* read(history, stretch);
      yield undefined;
    }
  });
  return inSlices(items, signal, (item) => (item === undefined ? undefined : visit(item)));
}

export async function curves(reply: FastifyReply, gateway: Gateway) {
  const { series, now, ...range } = selectionIn(reply, gateway);
  const { until = now + 1, since = until - USUAL_RANGE } = range;
  const signal = whileConnected(reply);
  const made = series.map(() => new Curve(until - since));
  const step = (until - since) / LEAST_SUMMARIES;
  function* read(history: HistoryReader, stretch: TimeRange) {
    for (const [index, one] of series.entries())
      for (const summary of history.summaries(one, stretch, step, true))
        yield { curve: made[index]!, summary };
  }
  await visitHistory(gateway, { since, until }, signal, read, ({ curve, summary }) =>
    curve.addSummary(summary, since, until),
  );
  const devices = new Set(series.map(({ device }) => device));
  return {
    series: series.map((one, index) => ({ ...one, ...made[index]!.points() })),
    alerts: await episodes(gateway, { since, until }, devices, signal),
  };
}

/** What `retegate export` prints, marked as UTF-8 for Excel. With no series named, it holds them all. */
export async function download(reply: FastifyReply, gateway: Gateway): Promise<FastifyReply> {
  const { series, indexOf, since, until } = selectionIn(reply, gateway);
  const signal = whileConnected(reply);
  if (gateway.uncommitted > 0) await gateway.committed();
  const body = new PassThrough();
  let text = BYTE_ORDER_MARK + CSV_HEADER;
  const isListed = (key: 'device' | 'property') => (name: string) =>
    series.length === 0 || series.some((one) => one[key] === name);
  const read = (history: HistoryReader, stretch: TimeRange) =>
    history.readings({ ...stretch, device: isListed('device'), property: isListed('property') });
  visitHistory(gateway, { since, until }, signal, read, (reading) => {
    if (series.length === 0 || indexOf(reading) >= 0) text += `${csvLine(reading)}\n`;
    if (text.length < WRITE_SIZE) return;
    const hasRoom = body.write(text);
    text = '';
    if (!hasRoom) return once(body, 'drain', { signal }).then(() => {});
  }).then(
    () => body.end(text),
    (error: Error) => body.destroy(signal.aborted ? undefined : error),
  );
  return reply
    .header(
      'content-disposition',
      `attachment; filename="readings${gateway.store.lacksReadings(since) ? '-incomplete' : ''}.csv"`,
    )
    .type('text/csv; charset=utf-8')
    .send(body);
}
