/** The latest readings and the open alerts as they stood at a past time. */
import { namespaceOf } from '../alerts/vocabulary.js';
import { isAlertQuad, isGatewayQuad } from '../engine/reserved-graphs.js';
import { observationNamed } from '../engine/state/fresh-names.js';
import { GATEWAY_RULE, type DerivedEvent } from '../model/derived-event.js';
import { isoTime } from '../model/iso-time.js';
import type { Value } from '../model/reading.js';
import { RG } from '../rdf/namespaces.js';
import { resultOf, triplesOf } from '../rdf/observation.js';
import { iri, literal, sameTerm, type Quad, type Term } from '../rdf/term.js';
import { deviceIri, propertyIri, rdf, rg } from '../rdf/vocabulary.js';
import { dateTimeLiteral, instantOf } from '../rdf/xsd/literals.js';
import { percentEncode } from '../sparql/expression/string-functions.js';
import { isSummary, type Point, type StoredSeries } from '../store/history/contract.js';
import type { StoreReader } from '../store/reader.js';
import { observer } from './history.js';
import { lifetimes, type SiteSettings } from './site-settings.js';

const OBSERVATION = `${RG}observation:`;
const RAISED_AT = iri(`${RG}raisedAt`);
const MOST_NAMED = 3;

/** Whether a quad is part of a reading that the workspace holds. */
export const isOfReading = ([subject]: Quad) => subject.value.startsWith(OBSERVATION);

/** Whether a quad is about the present moment, so that it says nothing of an earlier one. */
const isOfPresent = (quad: Quad) =>
  isOfReading(quad) || isGatewayQuad(quad) || isAlertQuad(quad) || sameTerm(quad[3], rg.timers);

interface Standing extends Point<Value> {
  readonly series: StoredSeries;
  readonly source: string | undefined;
  /** False if a later reading before the time may have been thinned away. */
  readonly known: boolean;
}

export interface Snapshot {
  /** The present facts, with the readings and alerts of that time. */
  readonly workspace: Quad[];
  readonly warnings: string[];
}

export function snapshotAt(
  time: number,
  present: readonly Quad[],
  reader: StoreReader,
  {
    stored,
    gateway,
    site,
  }: { stored: readonly StoredSeries[]; gateway: string; site: SiteSettings | undefined },
): Snapshot {
  const lifetimeOf = site ? lifetimes(site) : () => Infinity;
  const standing = standingAt(time, reader, stored);
  const quads = openAlertsAt(time, reader).flatMap((raised) => alertQuads(raised, gateway));
  // An alert that is still open may be older than the events that are kept.
  const told = new Set(quads.map(([alert]) => alert.value));
  const untold = new Set(
    present
      .filter(
        ([alert, predicate, since]) =>
          sameTerm(predicate, RAISED_AT) && instantOf(since)! <= time && !told.has(alert.value),
      )
      .map(([alert]) => alert.value),
  );
  quads.push(
    ...present.filter(([alert, , , graph]) => sameTerm(graph, rg.alerts) && untold.has(alert.value)),
  );
  for (const reading of standing) {
    const { device, property } = reading.series;
    if (!reading.known || reading.time + lifetimeOf(device, property, reading.source) <= time) continue;
    const observation = observer(gateway, reading.series, observationNamed)(reading);
    quads.push(...triplesOf(observation));
    quads.push([deviceIri(gateway, device), propertyIri(property), resultOf(observation), rg.latest]);
  }

  const warnings: string[] = [];
  if (standing.length === 0)
    warnings.push(
      `the history has no reading from ${isoTime(time)} or before, so what stood then is not known`,
    );
  const unknown = standing
    .filter(({ known }) => !known)
    .map(({ series }) => `${series.property} of ${series.device}`);
  if (unknown.length > 0) {
    const others = unknown.length > MOST_NAMED ? ` and ${unknown.length - MOST_NAMED} more` : '';
    warnings.push(
      `the history around ${isoTime(time)} has been thinned to summaries, so the query sees no latest reading for ` +
        unknown.slice(0, MOST_NAMED).join(', ') +
        others,
    );
  }
  return { workspace: [...present.filter((quad) => !isOfPresent(quad)), ...quads], warnings };
}

/** The last reading of each device's property up to and including `time`, whatever its unit. */
function standingAt(time: number, reader: StoreReader, stored: readonly StoredSeries[]): Standing[] {
  const latest = new Map<string, Standing>();
  for (const series of stored) {
    const point = series.first <= time ? reader.standingAt(series, time + 1) : undefined;
    const key = JSON.stringify([series.device, series.property]);
    if (!point || point.time < (latest.get(key)?.time ?? -Infinity)) continue;
    const entry = [...reader.entries(series, { since: point.time, until: point.time + 1 })].at(-1)!;
    const origin = isSummary(entry)
      ? { source: undefined, known: entry.last.time <= time }
      : { source: entry.source, known: true };
    latest.set(key, { series, time: point.time, value: point.value, ...origin });
  }
  return [...latest.values()];
}

/** The `raised` event of each alert that was open. */
function openAlertsAt(time: number, reader: StoreReader): DerivedEvent[] {
  const open = new Map<string, DerivedEvent>();
  for (const event of reader.keptEvents({ until: time + 1 })) {
    const { rule = GATEWAY_RULE, gateway, device, kind } = event;
    const key = JSON.stringify([rule, gateway, device]);
    if (kind === 'raised' && rule !== GATEWAY_RULE && !open.has(key)) open.set(key, event);
    if (kind === 'cleared') open.delete(key);
  }
  return [...open.values()];
}

/** What an alert's rules write in `rg:alerts`. */
function alertQuads({ rule, device, severity, time }: DerivedEvent, gateway: string): Quad[] {
  const alert = iri(`${namespaceOf(rule!)}open/${percentEncode(device ?? '')}`);
  const parts: [Term, Term | false][] = [
    [rdf.type, iri(`${RG}Alert`)],
    [rg.rule, literal(rule!)],
    [rg.severity, severity !== undefined && literal(severity)],
    [RAISED_AT, dateTimeLiteral(Date.parse(time))],
    [rg.about, device !== undefined && deviceIri(gateway, device)],
    [rg.name, device !== undefined && literal(device)],
  ];
  return parts.flatMap(([predicate, object]) =>
    object ? [[alert, predicate, object, rg.alerts] as const] : [],
  );
}
