// A board for the latency benchmark. Its output is the master of a pty, so no relay stands between it and the port.
// At SIGUSR2 it writes COUNT numbered readings, and then leaves the time of each in FILE.
import { once } from 'node:events';
import { writeFileSync, writeSync } from 'node:fs';
import { sendPaced } from './pace.js';

const [count, file] = process.argv.slice(2);
// The pty lasts until it is stopped.
setInterval(() => {}, 60_000);
await once(process, 'SIGUSR2');
writeFileSync(file, JSON.stringify(await sendPaced(Number(count), (n) => writeSync(1, `n:${n}\n`))));
