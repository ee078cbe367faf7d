/** The parts of the workspace that not everyone may write. A write that is not allowed is ignored. */
import { RG } from '../rdf/namespaces.js';
import { sameTerm, type Quad } from '../rdf/term.js';
import { rg } from '../rdf/vocabulary.js';

/** Only the gateway writes these graphs. Rules read them by name, and `GRAPH ?g` does not match them. */
export const GATEWAY_GRAPHS = [rg.gateway, rg.latest, rg.figures];

export const isGatewayQuad = (quad: Quad): boolean =>
  sameTerm(quad[3], rg.gateway) || sameTerm(quad[3], rg.latest) || sameTerm(quad[3], rg.figures);

/**
 * Whether a quad is part of an open alert, of an alert's working state or signals, or of its timers. Only standing
 * rules write these, so that no alert opens or closes without its event, or waits for a timer that has gone.
 */
export const isAlertQuad = ([subject, predicate, , graph]: Quad): boolean =>
  sameTerm(graph, rg.alerts) ||
  sameTerm(graph, rg.alertState) ||
  sameTerm(graph, rg.spanInput) ||
  ((sameTerm(graph, rg.tick) || sameTerm(graph, rg.fired)) && predicate.value.startsWith(RG)) ||
  (sameTerm(graph, rg.timers) && subject.value.startsWith(`${RG}alert:`));
