/** One seeded run of a plant whose true temperatures are known, watched by the real gateway for some hours. */
import { simulator } from '../simulator/world.js';
import { Installation } from './installation.js';
import { judge } from './laws.js';
import { KINDS, Probe } from './probes.js';
import { Room } from './room.js';
import { loadSites, MINUTE, SECOND } from './site.js';

/** Trouble begins once the probes have shown their rhythm, and ends in time for the last upload. */
const [SETTLING, TROUBLE, CALM] = [25 * MINUTE, 150 * MINUTE, 45 * MINUTE];

/** Gives the function from a seed to `{ breaches, trace, counts }`. */
export async function createSimulator() {
  const sites = await loadSites();
  return simulator((world, scratch) => simulate(world, sites, scratch));
}

async function simulate(world, sites, scratch) {
  const { random, began } = world;
  const healthy = random.chance(0.2);
  const runaway = !healthy && random.chance(0.2);
  const { setup, hold } = random.pick(sites.filter((site) => site.runaway === runaway));
  world.note(healthy ? 'healthy site' : 'troubled site', `with a hold of ${hold / MINUTE} min`);
  const installation = new Installation(world, setup, scratch);
  try {
    const probes = [1, 2].map((number) => {
      const kind = random.pick(healthy ? KINDS.filter((each) => each !== 'logger') : KINDS);
      const tagged = healthy || random.chance(0.9);
      const room = new Room(random, began + SETTLING, began + SETTLING + TROUBLE, random.between(0, 3));
      if (!tagged) world.note('tag lacking');
      return new Probe(world, installation, {
        name: `${kind}${number}${tagged ? '-tagged' : ''}`,
        kind,
        room,
      });
    });
    if (!healthy) planTrouble(world, installation, probes);
    await world.pass(SETTLING + TROUBLE + CALM);
    judge({ world, installation, probes, hold, healthy });
  } finally {
    installation.switchOff();
  }
}

/** Each seed has its own mix: a kind of trouble that is absent lets the others run deeper. */
function planTrouble(world, installation, probes) {
  const { random } = world;
  const times = (most, lengths, begin) => {
    for (let count = random.chance(0.4) ? 0 : random.between(1, most); count > 0; count--) {
      const at = random.between(0, TROUBLE);
      const length = Math.min(TROUBLE - at, random.between(SECOND, random.pick(lengths)));
      world.after(SETTLING + at, () => begin(length));
    }
  };
  for (const probe of probes) times(3, [10 * MINUTE, 120 * MINUTE], (length) => probe.goWrong(length));
  times(4, [20 * SECOND, 20 * SECOND, 60 * MINUTE], (length) => installation.loseBroker(length));
  times(2, [2 * MINUTE, 90 * MINUTE], (length) => installation.cutPower(length));
}
