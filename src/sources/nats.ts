/** A plain NATS subscription. Like MQTT at QoS 0, it misses what is published while it is not connected. */
import { setTimeout as sleep } from 'node:timers/promises';
import { subjectAsTopic } from '../transport/addresses.js';
import { NatsFailure, NatsLink, natsOutage } from '../transport/nats-link.js';
import { RETRY_DELAY } from '../transport/outage.js';
import { collectResults } from './nats-results.js';
import type { TransportOptions } from './options.js';
import type { Source, SourceContext, SourceListener } from './source.js';

export function startNatsSource(
  options: TransportOptions & { nats: string },
  context: SourceContext,
): Source {
  const link = new NatsLink(options, `${context.gateway} source ${context.name}`);
  const stopping = new AbortController();
  const { fleet, subject } = options;
  const details = fleet === undefined ? undefined : collectResults(link, fleet, context, stopping.signal);
  if (subject !== undefined) void subscribe(link, subject, context.listener, stopping.signal);
  return {
    status: () => ({ address: link.address, details: details?.() }),
    stop() {
      stopping.abort();
      return link.close();
    },
  };
}

async function subscribe(link: NatsLink, pattern: string, listener: SourceListener, signal: AbortSignal) {
  while (!signal.aborted) {
    try {
      const { connection, server } = await link.session();
      let denial: Error | undefined;
      const subscription = connection.subscribe(pattern.replace(/\{[^{}]+\}/g, '*'), {
        callback(error, { subject, data }) {
          if (error) denial = error;
          else if (!signal.aborted)
            listener.message({ topic: subjectAsTopic(subject), payload: Buffer.from(data) });
        },
      });
      await connection.flush();
      if (!denial && !signal.aborted) {
        listener.up();
        await subscription.closed;
      }
      throw denial ?? new NatsFailure({ cause: `${server} closed the connection` });
    } catch (error) {
      if (!signal.aborted) listener.down(natsOutage(error, link.address));
    }
    await sleep(RETRY_DELAY, undefined, { signal }).catch(() => {});
  }
}
