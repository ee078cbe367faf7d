import { writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { freePort, launch, until } from './processes.js';

/** A mosquitto on loopback that drops nothing. `inFlight` is its window for clients of MQTT 3.1.1. */
export async function startBroker(folder, { inFlight }) {
  const port = await freePort();
  const settings = [
    `user ${userInfo().username}`,
    `listener ${port} 127.0.0.1`,
    'allow_anonymous true',
    'max_queued_messages 0',
    `max_inflight_messages ${inFlight}`,
    'set_tcp_nodelay true',
    'log_type information',
    'log_type subscribe',
  ];
  writeFileSync(join(folder, 'mosquitto.conf'), `${settings.join('\n')}\n`);
  const broker = launch('mosquitto', ['-c', join(folder, 'mosquitto.conf')]);
  await until(() => broker.output.includes('running'), broker);
  return Object.assign(broker, { port, url: `mqtt://127.0.0.1:${port}` });
}
