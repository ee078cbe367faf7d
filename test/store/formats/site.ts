import { join } from 'node:path';
import { groupCommits } from '../../../src/gateway/commit-schedule.js';
import { Gateway } from '../../../src/gateway/gateway.js';
import { loadSetup } from '../../../src/daemon/setup.js';
import { VirtualClock } from '../../../src/model/virtual-clock.js';
import { Store } from '../../../src/store/store.js';

export const at = (time) => Date.parse(`2026-03-10T${time}:00Z`);

/** Starts the real gateway on a fixture's folder at a time of that day. `send` stands for its sinks' transports. */
export async function startSite(folder, time, seed, send) {
  const setup = await loadSetup(join(folder, 'retegate.yaml'));
  const clock = new VirtualClock(at(time), seed);
  const store = new Store({ ...setup.config, folder, clock });
  const gateway = new Gateway(setup, {
    store,
    clock,
    synchronised: () => true,
    stepTolerance: 0,
    commits: groupCommits(clock, (run) => clock.after(0, run)),
    seed,
    log: { info() {}, warn() {}, error() {} },
    transports: {},
    network: {
      openSink: async (_options, { name }) => ({
        batches: true,
        send: (events) => send(events, name),
        close: async () => {},
      }),
    },
  });
  gateway.start();
  return {
    gateway,
    waitUntil: (time) => clock.pass(at(time) - clock.now()),
    report: (device, temperature, envelope) =>
      gateway.message('site', { topic: device, payload: JSON.stringify({ temperature }), ...envelope }),
    async stop() {
      await gateway.stop();
      store.close();
    },
  };
}
