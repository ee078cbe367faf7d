/** Where a worker's state is in its store. */
import { storedQuads } from '../engine/stored.js';
import type { StateReader } from '../model/state.js';
import { encodeQuad } from '../rdf/codec.js';
import { MANY_GATEWAYS } from '../rdf/namespaces.js';
import type { Quad } from '../rdf/term.js';
import type { FleetOptions } from '../config/fleet-options.js';

export const sectionPrefix = (partition: number) => `fleet.${partition}.`;

/**
 * What a worker's store has in place of a gateway's name, so that a backup suits any worker of this fleet and no other.
 */
export const stateOwner = ({ name, partitions, key }: FleetOptions) =>
  `fleet ${name}: ${partitions} partitions by ${key}`;

/** Merges the partitions' workspaces without duplicates, since each of them holds the static facts. */
export function* distinctQuads(workspaces: readonly Iterable<Quad>[]): Generator<Quad> {
  const seen = new Set<string>();
  for (const workspace of workspaces)
    for (const quad of workspace) if (seen.size < seen.add(encodeQuad(quad)).size) yield quad;
}

/** The workspaces of all the partitions in a store, or `undefined` if its `owner` is no fleet. */
export function storedFleetQuads(stored: StateReader, owner: string): Iterable<Quad> | undefined {
  const length = Number(/^fleet \S+: (\d+) partitions by \w+$/.exec(owner)?.[1]);
  const workspace = (_: unknown, partition: number) =>
    storedQuads((section) => stored(sectionPrefix(partition) + section), MANY_GATEWAYS);
  return length ? distinctQuads(Array.from({ length }, workspace)) : undefined;
}
