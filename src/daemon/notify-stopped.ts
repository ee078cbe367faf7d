import { randomUUID } from 'node:crypto';
import { testAlone, type TestReport, type TestRequest } from '../delivery/messages/test-message.js';
import { brokerLimits, deliverySettings } from '../gateway/setup.js';
import { systemClock as clock } from '../model/clock.js';
import { own } from '../model/json.js';
import { Problem } from '../model/problem.js';
import { EMBEDDED } from '../transport/addresses.js';
import { isPortPath, Transports } from '../transport/transports.js';
import { loadSetup } from './setup.js';

/** Answers `notify` when no daemon runs. It leaves the state alone. */
export async function notifyStopped(file: string, request: TestRequest): Promise<TestReport> {
  const setup = await loadSetup(file);
  const { gateway, sinks } = setup.config;
  const { mqtt, serial, modbus, format } = own(sinks, request.sink) ?? {};
  if (
    mqtt === EMBEDDED ||
    modbus !== undefined ||
    format === 'home-assistant' ||
    (serial !== undefined && !isPortPath(serial))
  )
    throw new Problem(
      `sink "${request.sink}" can be tried only through a running gateway; start one with "retegate run" first`,
    );
  const transports = new Transports(() => brokerLimits(setup.config));
  const context = { gateway, clock, transports, now: () => clock.now(), newId: randomUUID };
  return testAlone(request, deliverySettings(setup), context);
}
