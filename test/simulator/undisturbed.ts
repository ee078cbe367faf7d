/**
 * What should have come of a history: the same input at the same times, on a gateway that is never stopped, and
 * that has no bad rule and no low limit.
 */
import { noCommits } from '../../src/gateway/commit-schedule.js';
import { Gateway } from '../../src/gateway/gateway.js';
import { VirtualClock } from '../../src/model/virtual-clock.js';
import { Store } from '../../src/store/store.js';
import { SILENT_LOG } from './machine.js';
import { DOORS, SILENCE, TALLY_RANGE } from './site.js';

/** Gives the gateway as it ends, and all that it derived and read. Its sinks never open, so their queues stay whole. */
export function runUndisturbed(history, folder) {
  const steps = history.map((step) => ({ ...step, setup: step.setup?.sound ?? step.setup }));
  const [{ at: began, setup }] = steps;
  const clock = new VirtualClock(began);
  const limits = { ...setup.config.limits, outbox: Infinity };
  const store = new Store({ ...setup.config, limits, history: 0, folder, clock, temporary: true });
  store.configure = () => {};
  const gateway = new Gateway(setup, {
    store,
    clock,
    synchronised: () => undefined,
    stepTolerance: 0,
    commits: noCommits,
    seed: 'undisturbed',
    log: SILENT_LOG,
    transports: {},
    network: { openSink: () => new Promise(() => {}) },
    withoutEvidence: true,
  });
  const [events, readings] = [[], []];
  gateway.listen({ events: (more) => events.push(...more), readings: (more) => readings.push(...more) });
  gateway.start();
  for (const step of steps.slice(1)) {
    if (step.stepped) clock.step(step.at);
    else if (step.started) {
      clock.pass(step.since - clock.now());
      gateway.commit();
      const before = events.length;
      // A start puts the files in force before it ends the settings that ran out meanwhile.
      gateway.settings.resume(step.at);
      gateway.settings.nextDue = Infinity;
      clock.pass(step.at - step.since);
      gateway.commit();
      events.push(...lessMissed(events.splice(before), step.since, readings));
    } else clock.pass(step.at - clock.now());
    play(gateway, step);
    if (step.started) {
      gateway.settings.resume(step.at);
      gateway.wake();
    }
  }
  gateway.commit();
  return { gateway, events, readings };
}

function play(gateway, { source, message, up, request, setup, mute, ack, set }) {
  gateway.wake();
  if (setup && setup !== gateway.setup) gateway.reload(setup);
  else if (request) gateway.update(request, '');
  else if (ack) gateway.acknowledge(ack);
  else if (set) gateway.set(set);
  else if (mute) gateway.delivery.mute(mute);
  else if (up !== undefined) gateway.setSourceUp(source, up);
  else if (source === 'board') gateway.bytes(source, message.payload);
  else if (message) gateway.message(source, { ...message, acknowledge: undefined, identity: undefined });
}

/** Of what falls due during a stop, a repeating timer runs only its last time, and a window wholly within it is skipped. */
function lessMissed(events, since, readings) {
  // After a step back, a window that seems to lie within the stop may hold events from before the step.
  const wasWatched = (close) =>
    close - TALLY_RANGE < since ||
    readings.some(
      ({ source, arrival }) => source === 'site' && arrival >= close - TALLY_RANGE && arrival < close,
    );
  const repeats = ({ rule, kind }) => rule === 'beat' || kind === 'reminder';
  const sameTimer = (a, b) => repeats(b) && a.rule === b.rule && a.device === b.device;
  return events.filter((event, index) =>
    event.rule === 'tally'
      ? wasWatched(Date.parse(event.time))
      : !repeats(event) || !events.slice(index + 1).some((later) => sameTimer(event, later)),
  );
}

/**
 * The events of the `missing` alert, which is meant to notice stops, from a plain model. So it also shows, without
 * the engine's help, that a duration keeps the time that it had left through each step of the clock.
 */
export function silences(steps) {
  const deadlines = new Map(DOORS.map((door) => [door, steps[0].at + SILENCE]));
  const events = [];
  const emit = (kind, device, time) => events.push(`${new Date(time).toISOString()} ${device} ${kind}`);
  let now = steps[0].at;
  for (const { at, since, stepped, started, source, message } of steps) {
    for (const [door, deadline] of deadlines) {
      if (stepped) deadlines.set(door, deadline + at - now);
      else if (started && deadline > since && deadline <= at) deadlines.set(door, at + SILENCE);
      else if (deadline <= at) {
        emit('raised', door, deadline);
        deadlines.delete(door);
      }
    }
    now = at;
    if (source !== 'doors' || !message) continue;
    if (!deadlines.has(message.device)) emit('cleared', message.device, at);
    deadlines.set(message.device, at + SILENCE);
  }
  return events;
}
