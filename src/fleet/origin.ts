import type { DraftEvent } from '../engine/contract.js';
import { DEVICE, MANY_GATEWAYS, splitOrigin } from '../rdf/namespaces.js';
import { iri, type Term } from '../rdf/term.js';
import { deviceNamed } from '../rdf/vocabulary.js';

export interface Origin {
  readonly gateway: string | undefined;
  readonly device: string | undefined;
}

/**
 * Which gateway a result is about, and its device by the name that it has there. An alert says so itself. For another
 * rule it is that of the first device in its values, its graph or the facts that it rests on; or else a gateway's name
 * among them. `isHeard` keeps a device that only the facts mention from being taken for it.
 */
export function originOf(draft: DraftEvent, isHeard: (gateway: string) => boolean): Origin {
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
