/** Stored readings, for plots and as CSV. A series is named by a `device` and a `property` parameter, in pairs. */
import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import type { FastifyReply } from 'fastify';
import { BYTE_ORDER_MARK, CSV_HEADER, csvLine } from '../../formats/reading-lines.js';
import type { Gateway } from '../../gateway/gateway.js';
import type { Reading } from '../../model/reading.js';
import { parametersOf, HttpError, timeIn, whileConnected } from '../request.js';
import { inSlices } from '../slices.js';
import { Curve } from './curve.js';
import { episodes } from './events.js';

const MOST_SERIES = 32;
const USUAL_RANGE = 3_600_000;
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

// Here and in `download`, the store is not asked to filter: a long stretch with no match would block the thread.
export async function curves(reply: FastifyReply, gateway: Gateway) {
  const { series, indexOf, now, ...range } = selectionIn(reply, gateway);
  const { until = now + 1, since = until - USUAL_RANGE } = range;
  const signal = whileConnected(reply);
  const made = series.map(() => new Curve());
  await inSlices(gateway.store.history({ since, until }), signal, (reading) => {
    const { time, value } = reading;
    if (typeof value !== 'string') made[indexOf(reading)]?.add({ time, value: Number(value) });
  });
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
  inSlices(gateway.store.history({ since, until }), signal, (reading) => {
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
    .header('content-disposition', 'attachment; filename="readings.csv"')
    .type('text/csv; charset=utf-8')
    .send(body);
}
