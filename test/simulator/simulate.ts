/**
 * One seeded run of the real gateway, engine, store and outbox through four bad minutes. Only the clock, the network
 * and the disk's faults are simulated; the database is a real file.
 */
import { join } from 'node:path';
import { readUpdate } from '../../src/config/update-request.js';
import { Account } from './account.js';
import { audit } from './audit.js';
import { Machine } from './machine.js';
import { Receiver } from './receivers.js';
import { Senders } from './senders.js';
import { loadSites } from './site.js';
import { runUndisturbed } from './undisturbed.js';
import { simulator } from './world.js';

const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];
const STORM = 4 * MINUTE;

/** Gives the function from a seed to `{ breaches, trace, counts }`. */
export async function createSimulator() {
  const sites = await loadSites();
  const texts = [1, 2].flatMap((note) =>
    ['INSERT', 'DELETE'].map((verb) => `${verb} DATA { <urn:site:desk> <urn:site:note> ${note} }`),
  );
  const origin = { file: 'update', folder: '.' };
  const requests = await Promise.all(texts.map((text) => readUpdate(text, sites[0].roomy[0].config, origin)));
  return simulator((world, scratch) => simulate(world, sites, requests, scratch));
}

async function simulate(world, sites, requests, scratch) {
  const cramped = world.random.chance(0.15);
  const site = world.random.pick(sites);
  const unruly = !cramped && world.random.chance(0.4);
  const setups = unruly ? world.random.pick(site.unruly) : site[cramped ? 'cramped' : 'roomy'];
  const folder = join(scratch, 'state');
  const account = new Account(world);
  const receivers = Object.fromEntries(
    Object.keys(setups[0].config.sinks).map((name) => [name, new Receiver(name, world, account)]),
  );
  const openSink = (options, { name }, clock) => receivers[name].open(options, clock);
  const machine = new Machine(world, account, { folder, setup: setups[0], openSink });
  const senders = new Senders(world, account, machine);
  const run = { world, account, machine, senders, receivers, setups, requests, folder, cramped };
  let reference;
  try {
    planStorm(run);
    world.after(0, () => machine.start());
    await world.pass(STORM);
    await calmDown(run);
    reference = runUndisturbed(account.steps, join(scratch, 'undisturbed'));
    audit({ ...run, reference });
  } finally {
    machine.switchOff();
    reference?.gateway.store.close();
  }
}

/** Each seed has its own mix: a kind of trouble that is absent lets the others run deeper. */
function planStorm({ world, account, machine, senders, receivers, setups, requests }) {
  const { random } = world;
  const times = (most, act) => {
    for (let count = random.chance(0.35) ? 0 : random.between(1, most); count > 0; count--)
      world.after(random.between(0, STORM), act);
  };
  const command = (kind, fields, act) =>
    machine.use((gateway) => {
      gateway.wake();
      world.note(kind);
      account.did({ at: gateway.time.latest, ...fields });
      act(gateway);
    });

  for (let count = random.between(10, 30); count > 0; count--) {
    const at = random.between(0, STORM);
    for (let burst = random.pick([1, 1, 4]); burst > 0; burst--)
      world.after(at + random.pick([0, random.between(0, 3000)]), () => senders.speak());
  }
  times(4, () => machine.crash(random.pick([undefined, 'before', 'within', 'after'])));
  times(1, () => machine.stop());
  times(3, () => senders.dropBroker());
  times(2, () => machine.edit(random.pick(setups)));
  times(2, () => {
    machine.stepClock(random.pick([-1, 1]) * random.between(SECOND, random.pick([2 * MINUTE, 6 * HOUR])));
    if (random.chance(0.5)) world.after(random.between(0, 2 * MINUTE), () => machine.stepClock());
  });
  times(1, () => {
    machine.diskFull = !world.calm;
    world.after(random.between(1, random.pick([2 * SECOND, MINUTE])), () => (machine.diskFull = false));
  });
  times(
    3,
    () => (random.pick(Object.values(receivers)).downUntil = world.now + random.between(0, 2 * MINUTE)),
  );
  times(3, () => {
    const request = random.pick(requests);
    command('update', { request }, (gateway) => gateway.update(request, ''));
  });
  times(1, () => {
    const mute = { rule: 'over', duration: random.between(SECOND, MINUTE) };
    command('mute', { mute }, ({ delivery }) => delivery.mute(mute));
  });
  times(2, () => {
    random.pick(Object.values(receivers)).refusingUntil =
      world.now + random.between(0, random.pick([6 * SECOND, 2 * MINUTE]));
  });
  times(2, () => {
    for (const ack of [{ rule: 'over' }, { rule: 'warm' }])
      command('acknowledgement', { ack }, (gateway) => gateway.acknowledge(ack));
  });
  times(2, () => {
    const duration = random.pick([undefined, random.between(SECOND, MINUTE)]);
    const set = { device: 'fridge2', tag: 'limit', value: random.between(1, 9), duration };
    command('setting', { set }, (gateway) => gateway.set(set));
  });
}

/** Ends with a start from the disk, so that what is judged is what was stored. */
async function calmDown({ world, account, machine }) {
  world.calm = true;
  machine.diskFull = false;
  while (!machine.gateway) await world.pass(10 * SECOND);
  await world.pass(45 * SECOND);
  machine.use((gateway) => gateway.commit());
  machine.crash();
  await world.pass(3 * SECOND);
  // No time passes from here on, so nothing new falls due while the queues are judged.
  machine.use((gateway) => gateway.wake());
  await world.pass(0);
  account.did({ at: machine.gateway.time.latest });
  machine.gateway.commit();
}
