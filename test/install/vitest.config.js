import { defineConfig } from 'vitest/config';

// These take minutes and some need root, so `npm test` leaves them to `npm run test:install`.
export default defineConfig({
  test: {
    include: ['test/install/*.check.ts'],
    reporters: ['verbose'],
    // One container at a time, and each test of a file goes on from where the last one ended.
    fileParallelism: false,
    bail: 1,
    testTimeout: 1_200_000,
    hookTimeout: 1_200_000,
    expect: { poll: { timeout: 300_000, interval: 250 } },
  },
});
