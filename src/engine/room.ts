/** The limits on what the engine holds. At one of them, what is new is refused, and what is there goes on working. */
import { GATEWAY_RULE } from '../model/derived-event.js';
import { Overrun } from './budget.js';
import type { DraftEvent } from './contract.js';
import { ROOM_LIMITS, type RoomLimit } from './limits.js';
import type { EngineState } from './state/engine-state.js';

export type Usage = Record<RoomLimit, number>;

/** A limit is cleared at this share of it, so that hovering at the limit raises one fault and not many. */
const ROOMY = 0.9;

const WORDING: Record<RoomLimit, { readonly held: string; readonly refused: string }> = {
  facts: { held: 'triples in the workspace', refused: 'new devices and new facts' },
  timers: { held: 'timers', refused: 'new timers of SPARQL rules, and new devices that need one,' },
  memory: { held: "rows in the rules' memories", refused: 'new devices' },
};

export const wouldPass = (limit: RoomLimit, { options }: EngineState) =>
  `would make more than ${options.limits[limit]} ${WORDING[limit].held} (limits.${limit})`;

/** Throws if one of these limits has been passed by growth since `before`. */
export function checkRoom(
  state: EngineState,
  before: Usage,
  after: Usage,
  limits: readonly RoomLimit[],
): void {
  for (const limit of limits) {
    if (after[limit] > state.options.limits[limit] && after[limit] > before[limit])
      throw new Overrun(wouldPass(limit, state), undefined, { noRoom: limit });
  }
}

export const isTight = (limit: RoomLimit, { options }: EngineState, usage: Usage) =>
  usage[limit] > options.limits[limit] * ROOMY;

/** Gives a `fault` for each limit that has newly been met, and a `cleared` for each under which there is room again. */
export function reviewRoom(
  state: EngineState,
  usage: Usage,
  refused: readonly RoomLimit[],
  time: number,
): DraftEvent[] {
  const { full, options } = state;
  return ROOM_LIMITS.flatMap((limit): DraftEvent[] => {
    const most = options.limits[limit];
    const { held, refused: what } = WORDING[limit];
    const about = { time, rule: GATEWAY_RULE, values: { limit } };
    if (full.has(limit)) {
      if (isTight(limit, state, usage) || refused.includes(limit)) return [];
      full.delete(limit);
      return [{ ...about, kind: 'cleared', message: `there is room for ${held} again (limits.${limit})` }];
    }
    if (usage[limit] <= most && !refused.includes(limit)) return [];
    full.add(limit);
    const message = `the limit of ${most} ${held} has been reached (limits.${limit}), so ${what} are refused. Alerts go on for the devices that they watch. Raise the limit, or keep less`;
    return [{ ...about, kind: 'fault', message }];
  });
}
