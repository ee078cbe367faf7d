// Prints a recording of an hour in the network, for `retegate replay`. Usage: node simulate.js [SEED]
//
//   minute 10 to 20   heavy use in the harbour, which is no leak
//   minute 25         a main bursts on the hill
//   minute 35         the harbour's chlorine probe sticks
//   minute 45         the harbour's pressure gauge dies
const START = Date.parse('2026-03-10T12:00:00Z');

let state = Number(process.argv[2] ?? 1);
const random = () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
const measured = (value) => (value * (0.99 + random() * 0.02)).toFixed(3);

for (let second = 0; second <= 3600; second += 10) {
  const minute = second / 60;
  const publish = (device, property, payload) => {
    const at = new Date(START + second * 1000);
    console.log(JSON.stringify({ at, source: 'plant', topic: `water/${device}/${property}`, payload }));
  };
  for (const district of ['hill', 'harbour']) {
    const harbour = district === 'harbour';
    const used = harbour && minute >= 10 && minute < 20 ? 32 : 20;
    const lost = !harbour && minute >= 25 ? 10 : 0;
    publish(`${district}-in`, 'flow', measured(used + lost));
    publish(`${district}-out`, 'flow', measured(used));
    if (!(harbour && minute >= 45))
      publish(`${district}-gauge`, 'pressure', measured(5 - 0.05 * (used + lost)));
    publish(`${district}-probe`, 'chlorine', harbour && minute >= 35 ? '0.502' : measured(0.5));
  }
}
