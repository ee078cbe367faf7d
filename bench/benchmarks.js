// What is compared with what. A side is the words after `node bench/sides/`; a ratio is of two sides' medians.

const rate = { unit: 'events for each CPU-second', of: ({ events, cpu }) => events / cpu };

/** The first side's figure over the second's. */
const ratio = (ours, theirs, target, figure = rate) => ({ ours, theirs, figure, ...target });

/** `agree` lists the sides that must give the same answers, over the events that all of them ran. */
export const benchmarks = {
  threshold: {
    sides: { engine: 'engine threshold', CLIPS: 'clips threshold', Oxigraph: 'oxigraph threshold' },
    ratios: [ratio('engine', 'CLIPS', { least: 2 }), ratio('engine', 'Oxigraph', { least: 10 })],
  },
  average: {
    sides: { engine: 'engine average', Oxigraph: 'oxigraph average' },
    ratios: [ratio('engine', 'Oxigraph', { least: 10 })],
  },
  ...Object.fromEntries(
    [50, 1000].map((people) => [
      `friends-${people}`,
      {
        sides: {
          engine: `engine friends people=${people}`,
          CLIPS: `clips friends people=${people}`,
          Oxigraph: `oxigraph friends people=${people}`,
        },
        ratios: [ratio('engine', 'CLIPS', { least: 1 }), ratio('engine', 'Oxigraph', { least: 10 })],
      },
    ]),
  ),
  rules: {
    sides: { '10 rules': 'engine rules rules=10', '1,000 rules': 'engine rules rules=1000' },
    ratios: [ratio('1,000 rules', '10 rules', { least: 0.5 })],
  },
  window: {
    sides: { '1,000 events': 'engine window size=1000', '100,000 events': 'engine window size=100000' },
    agree: [],
    ratios: [ratio('100,000 events', '1,000 events', { least: 0.5 })],
  },
  restart: {
    sides: {
      '100,000 triples': 'restart engine triples=100000',
      '1,000,000 triples': 'restart engine triples=1000000',
      'N3.js': 'restart n3 triples=1000000',
    },
    agree: ['1,000,000 triples', 'N3.js'],
    ratios: [
      ratio(
        '1,000,000 triples',
        '100,000 triples',
        { least: 0.8 },
        { ...rate, unit: 'triples for each CPU-second' },
      ),
      ratio('1,000,000 triples', 'N3.js', { least: 0.1 }, { ...rate, unit: 'triples for each CPU-second' }),
    ],
  },
};

/** Benchmarks that set up and print for themselves, as bench/NAME.js. */
export const scripts = ['subscribers', 'fleet', 'bad-input', 'disk-writes', 'export'];
