/** Makes a fleet's JetStream streams. Whichever worker starts first does this. */
import type { StreamInfo } from '@nats-io/jetstream';
import { Problem } from '../model/problem.js';
import {
  findStream,
  layoutOf,
  logStream,
  logSubject,
  resultsStream,
  resultsSubject,
} from '../transport/nats-fleet.js';
import type { NatsSession } from '../transport/nats-link.js';
import { errorCode } from '../transport/outage.js';
import { allPartitions, type FleetOptions } from '../config/fleet-options.js';

const NANOSECONDS = 1e6;
const NOT_CLUSTERED = 10_074;

/**
 * Safe to repeat, and to run on several workers at once. Gateways look for the stream of results, so it is made last,
 * when each log has its `rules` for a first message. Throws a `Problem` if trying again cannot help.
 */
export async function makeStreams(
  session: NatsSession,
  fleet: FleetOptions,
  rules: Uint8Array,
): Promise<void> {
  const { name } = fleet;
  const results = await findStream(session, resultsStream(name));
  if (results) checkLayout(results, fleet);
  // The first log is made alone, so that two workers with different layouts do not each make some.
  const [first, ...others] = allPartitions(fleet);
  const makeLog = async (partition: number) => {
    const { state } = await makeStream(
      session,
      fleet,
      logStream(name, partition),
      logSubject(name, fleet, partition, '*'),
    );
    if (state.last_seq === 0) await session.append(logSubject(name, fleet, partition, 'rules'), rules);
  };
  await makeLog(first!);
  await Promise.all(others.map(makeLog));
  if (!results) await makeStream(session, fleet, resultsStream(name), resultsSubject(name));
}

async function makeStream(
  session: NatsSession,
  fleet: FleetOptions,
  name: string,
  subject: string,
): Promise<StreamInfo> {
  const { partitions, key, replicas, retention } = fleet;
  const make = () =>
    session.jetstream.streams
      .add({
        name,
        description: JSON.stringify({ partitions, key }),
        subjects: [subject],
        storage: 'file',
        num_replicas: replicas,
        max_age: retention * NANOSECONDS,
        deny_delete: true,
      })
      .catch((error: unknown) => {
        if (errorCode(error) !== NOT_CLUSTERED) throw error;
        throw new Problem(
          `\`replicas: ${replicas}\` needs a cluster, and ${session.server} is a single server`,
        );
      });
  const info = (await findStream(session, name)) ?? (await make());
  checkLayout(info, fleet);
  return info;
}

function checkLayout(info: StreamInfo, fleet: FleetOptions): void {
  const { partitions, key } = layoutOf(info);
  if (partitions === fleet.partitions && key === fleet.key) return;
  throw new Problem(
    `the fleet "${fleet.name}" has \`partitions: ${partitions}\` and \`key: ${key}\`, which are fixed for its name; ` +
      'set those, or start another fleet under a new `name`',
  );
}
