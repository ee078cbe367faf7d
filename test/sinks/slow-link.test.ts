import { expect, it } from 'vitest';
import { startDaemon } from '../support/daemon.js';
import { startUpstream } from '../support/upstream.js';

// The loopback cannot be made slow, so this is loaded into the daemon. It gives one name two addresses, and holds back
// for 600 ms the news that a connection to the first is made. Nothing listens at the second.
const SLOW_LINK = `
const dns = require('node:dns');
const { lookup } = dns;
dns.lookup = (host, options, found) =>
  host === 'localhost'
    ? process.nextTick(found, null, ['127.0.0.1', '127.0.0.2'].map((address) => ({ address, family: 4 })))
    : lookup(host, options, found);
const { prototype } = process.binding('tcp_wrap').TCP;
const { connect } = prototype;
prototype.connect = function (request, ...address) {
  const { oncomplete } = request;
  request.oncomplete = (...outcome) => setTimeout(() => oncomplete(...outcome), 600);
  return connect.call(this, request, ...address);
};
`;

it("a sink waits for the first of a host's addresses on a slow link", async () => {
  const upstream = await startUpstream();
  const daemon = await startDaemon(
    {
      sources: { in: { http: true } },
      alerts: { warm: { when: 't > 8' } },
      sinks: { up: { http: upstream.url.replace('127.0.0.1', 'localhost') } },
    },
    { files: { 'slow.cjs': SLOW_LINK }, env: { NODE_OPTIONS: '--require ./slow.cjs' } },
  );
  await daemon.post('in', { t: 9 });
  await expect.poll(upstream.events).toMatchObject([{ kind: 'raised' }]);
  expect(daemon.log).not.toContain('sink failed');
});
