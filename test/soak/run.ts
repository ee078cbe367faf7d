/** `npm run soak -- [KILLS]`: the soak test at full length. */
import { startVitest } from 'vitest/node';

const kills = Number(process.argv[2] ?? 200);
if (!Number.isSafeInteger(kills) || kills < 1) {
  console.error('usage: npm run soak -- [KILLS]');
  process.exit(2);
}
// Under CI a missing mosquitto is a failure, and a soak that was skipped must not pass.
process.env.CI ??= 'true';
const vitest = await startVitest('test', ['test/soak/'], { run: true, provide: { kills } });
await vitest.close();
