/** Runs a query on what a state folder holds: the workspace, and the past if the request asks for it. */
import type { QueryResult } from '../engine/contract.js';
import type { QueryOptions } from '../engine/one-off.js';
import { runPastQuery } from '../engine/past/past-query.js';
import { runWindowQuery } from '../engine/past/window-query.js';
import { storedQuads } from '../engine/stored.js';
import { isoTime } from '../model/iso-time.js';
import { deviceQuads } from '../rdf/lift.js';
import { MANY_GATEWAYS, PROPERTY } from '../rdf/namespaces.js';
import type { Quad } from '../rdf/term.js';
import { streamIri } from '../rdf/vocabulary.js';
import type { Query } from '../sparql/algebra.js';
import type { StoreReader } from '../store/reader.js';
import { storedFleetQuads } from './fleet-state.js';
import { History, rangeIn } from './history.js';
import type { QueryRequest } from './request.js';
import type { SiteSettings } from './site-settings.js';
import { isOfReading, snapshotAt } from './snapshot.js';

export const workspaceOf = ({ read, gateway }: StoreReader): Quad[] => [
  ...(storedFleetQuads(read, gateway) ?? storedQuads(read, gateway)),
];

/** `present` is the workspace, or the files that stand for it. */
export function queryPast(
  query: Query,
  present: readonly Quad[],
  reader: StoreReader,
  request: Pick<QueryRequest, 'history' | 'at' | 'site' | 'gateway'>,
  options: QueryOptions,
): { result: QueryResult; warnings: string[] } {
  const { at, site } = request;
  const gateway = request.gateway === MANY_GATEWAYS ? MANY_GATEWAYS : reader.gateway;
  const history = new History(reader, gateway, site);
  const { since = -Infinity, until = Infinity } = request.history ?? {};
  const period = { since, until: Math.min(until, (at ?? Infinity) + 1) };
  const hasWindows = query.windows.length > 0;

  const snapshot =
    at === undefined ? undefined : snapshotAt(at, present, reader, { stored: history.stored, gateway, site });
  const heard = history.stored.filter((series) =>
    rangeIn(series, snapshot || hasWindows ? { ...period, since: -Infinity } : period),
  );
  const workspace = [
    ...(snapshot?.workspace ?? present),
    ...[...new Set(heard.map(({ device }) => device))].flatMap((device) => deviceQuads(gateway, device)),
  ];
  const warnings = [...(snapshot?.warnings ?? []), ...unknownStreams(query, site)];
  const { deletedUntil } = reader.losses();
  if (deletedUntil !== undefined && (request.history ? since : (at ?? Infinity)) <= deletedUntil)
    warnings.push(
      `records up to ${isoTime(deletedUntil)} were deleted for want of room, so the answer may lack some`,
    );
  const now = at ?? options.now;

  if (hasWindows) {
    // The readings belong in the windows. Those of one moment would count in every report of a window on the default graph.
    const facts = workspace.filter((quad) => !isOfReading(quad));
    const past = {
      workspace: facts,
      series: history.series([]),
      period: { since, until: Math.min(period.until, now + 1) },
    };
    return { warnings, result: runWindowQuery(query, past, { ...options, now: Math.min(now, until) }) };
  }
  const past = { workspace, series: request.history ? history.series(workspace) : [], period };
  return { warnings, result: runPastQuery(query, past, { ...options, now }) };
}

function unknownStreams({ windows }: Query, site: SiteSettings | undefined): string[] {
  if (!site) return [];
  const known = [...site.sources].flatMap(([name, { stream }]) => [streamIri(name).value, stream]);
  return windows.flatMap(({ stream }) =>
    !stream || stream.value.startsWith(PROPERTY) || known.includes(stream.value)
      ? []
      : `no source has the stream <${stream.value}>, and the history holds only the readings of sources`,
  );
}
