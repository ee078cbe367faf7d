import { z } from 'zod';
import { publicNames } from '../config/loaded.js';
import { GATEWAY_RULE } from '../model/derived-event.js';
import { Problem } from '../model/problem.js';
import { didYouMean } from '../model/suggestion.js';
import type { Gateway } from './gateway.js';

/** The longest mute or setting is a thousand years, so that its end is still a date that can be written. */
export const LONGEST = 365_000 * 86_400_000;

const subject = z.object({ rule: z.string(), device: z.string().optional() });
const timedSubject = subject.extend({ duration: z.number().positive().max(LONGEST).optional() });

/**
 * `mute` and `unmute`, for the commands and the web page. Each takes a request's JSON, and answers after its commit.
 */
export function muteRequests(gateway: Gateway) {
  const onceCommitted = <Result>(result: Result) => gateway.committed().then(() => result);
  const refuseUnknown = (rule: string) => {
    const { config, program } = gateway.setup;
    // A collector sends on the events of its workers' rules, whose names it does not know.
    if (Object.values(config.sources).some(({ fleet }) => fleet !== undefined)) return;
    const known = [...publicNames(program.rules), GATEWAY_RULE];
    if (!known.includes(rule)) throw new Problem(`no rule is named "${rule}"${didYouMean(rule, known)}`);
  };
  return {
    mute(body: unknown) {
      const asked = timedSubject.parse(body);
      if (gateway.setup.config.fleet)
        throw new Problem(
          "a partition's workers must all send the same results; mute the rule at the collector",
        );
      refuseUnknown(asked.rule);
      return onceCommitted(gateway.delivery.mute(asked));
    },
    unmute(body: unknown) {
      const asked = subject.parse(body);
      const ended = gateway.delivery.unmute(asked);
      if (ended.length === 0) refuseUnknown(asked.rule);
      return onceCommitted(ended);
    },
  };
}
