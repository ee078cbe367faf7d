import { defaultLimits } from '../../dist/model/limit.js';
import { VirtualClock } from '../../dist/model/virtual-clock.js';
import { storeLimits } from '../../dist/store/limits.js';
import { Store } from '../../dist/store/store.js';

export const DAY = 86_400_000;

/** A store with the default settings. `add` commits readings, and lets the upkeep follow as a gateway does. */
export function openStore(folder) {
  const settings = { history: 3 * 365 * DAY, limits: defaultLimits(storeLimits) };
  const store = new Store({
    folder,
    gateway: 'local',
    ...settings,
    clock: new VirtualClock(0),
    temporary: true,
  });
  const commit = (time, readings) => store.commit({ time, state: [], events: [], readings }, () => []);
  return {
    store,
    add(time, readings) {
      commit(time, readings);
      while (store.behind) commit(time, []);
    },
    close: () => store.close(),
  };
}
