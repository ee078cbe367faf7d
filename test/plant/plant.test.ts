import { afterEach, beforeAll, expect, it, vi } from 'vitest';
import { Output } from '../../src/gateway/output.js';
import { NO_SILENT_MISS } from './laws.js';
import { createSimulator } from './simulate.js';

const SEEDS = 200;
const MET = [
  ...['dead', 'stuck at -127', 'unavailable', 'sends text', 'sends text now and then'].map(
    (how) => `probe ${how}`,
  ),
  ...['in one message', 'oldest first', 'newest first'].map((how) => `backlog ${how}`),
  ...[
    'link lost',
    'link lost, backlog kept',
    'device clock stepped',
    'broker blip',
    'broker lost',
    'power cut',
  ],
  ...['clock set', 'tag lacking', 'healthy site', 'told: runaway fault'],
];

let simulate;
beforeAll(async () => {
  simulate = await createSimulator();
});
afterEach(() => vi.restoreAllMocks());

it(
  `in ${SEEDS} seeds no excursion goes untold, and no healthy site gets a notice`,
  { timeout: 600_000 },
  async () => {
    const met = new Set();
    for (let seed = 1; seed <= SEEDS; seed++) {
      const { breaches, counts } = await simulate(seed);
      expect(breaches, `npm run simulate -- --plant --seed ${seed}`).toEqual([]);
      for (const kind of Object.keys(counts)) met.add(kind);
    }
    expect([...met]).toEqual(expect.arrayContaining(MET));
  },
);

it.each(['blind', 'missed', 'gap'])(
  'without the notice `%s` an excursion goes untold',
  { timeout: 600_000 },
  async (reason) => {
    const { emit } = Output.prototype;
    vi.spyOn(Output.prototype, 'emit').mockImplementation(function (event, ...rest) {
      if (event.reason !== reason) emit.call(this, event, ...rest);
    });
    let [seed, breaches] = [0, []];
    while (breaches.length === 0 && seed < SEEDS) ({ breaches } = await simulate(++seed));
    expect(breaches[0]).toMatchObject({ promise: NO_SILENT_MISS });
  },
);
