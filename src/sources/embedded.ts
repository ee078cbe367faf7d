import type { BrokerUser } from '../transport/embedded-broker.js';
import { EMBEDDED } from '../transport/addresses.js';
import { covers, handOver, slotOf } from './mqtt-message.js';
import type { TransportOptions } from './options.js';
import type { Source, SourceContext } from './source.js';

/** Takes messages straight from the embedded broker, which acknowledges them once they are committed. */
export function startEmbeddedSource(options: TransportOptions, context: SourceContext): Source {
  const { listener, filters } = context;
  const { broker } = context.transports;
  const user: BrokerUser = {
    connected: () => listener.up(),
    down: (outage) => listener.down(outage),
    receive(packet, { client: sender, session }) {
      if (!filters.some((filter) => covers(filter, packet.topic))) {
        if (packet.qos > 0 && packet.messageId !== undefined)
          listener.forget(slotOf(sender, packet.messageId));
        return undefined;
      }
      // What is published now is live, whether or not the broker is also to keep it.
      const live = { sender, session, retained: false };
      // Last wills and the gateway's own sinks have no packet id, and nobody waits for their acknowledgement.
      if (packet.qos === 0 || packet.messageId === undefined) return void handOver(packet, live, context);
      // Most devices send nothing more until they are answered.
      return new Promise((acknowledge) => handOver(packet, { ...live, acknowledge, urgent: true }, context));
    },
  };
  broker.attach(user, options);
  return {
    status: () => ({ address: broker.url ?? EMBEDDED, details: { clients: broker.clients } }),
    stop: () => broker.detach(user),
  };
}
