import type { DraftEvent } from '../engine/contract.js';
import { DEVICE, MANY_GATEWAYS, splitOrigin } from '../rdf/namespaces.js';
import { iri, type Term } from '../rdf/term.js';
import { deviceNamed } from '../rdf/vocabulary.js';

export interface ResultOrigin {
  readonly gateway: string | undefined;
  readonly device: string | undefined;
}

/**
 * Finds the gateway that a result is about, and the device's name at that gateway. An alert names both. For another
 * rule it is the gateway of the first device in its values, graph or evidence, or else a gateway's name among them.
 * Gateways for which `isHeard` is true are preferred, so that a device that only static facts mention is not chosen.
 */
export function originOf(draft: DraftEvent, isHeard: (gateway: string) => boolean): ResultOrigin {
  const { device, values = {}, quads = [], evidence = [] } = draft;
  if (device?.includes('/')) {
    const [gateway, name] = splitOrigin(device);
    return { gateway, device: name };
  }
  const texts = Object.values(values).filter((value) => typeof value === 'string');
  const terms: Term[] = [
    ...texts.filter((text) => text.startsWith(DEVICE)).map(iri),
    ...quads.flat(),
    ...evidence.flat(),
  ];
  const ofDevices = terms
    .flatMap((term) => deviceNamed(MANY_GATEWAYS, term) ?? [])
    .map((name) => splitOrigin(name)[0]);
  const named = [...texts, ...terms.filter(({ kind }) => kind === 'literal').map(({ value }) => value)];
  return { gateway: ofDevices.find(isHeard) ?? ofDevices[0] ?? named.find(isHeard), device };
}
