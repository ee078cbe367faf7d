import { GATEWAY_RULE } from '../model/derived-event.js';
import { globMatcher } from '../model/glob.js';
import { didYouMean } from '../model/suggestion.js';
import type { SinkOptions } from './options.js';
import { selectionOf } from './selection.js';

/** Warns of settings of the sinks that are valid, but probably not meant. */
export function sinkWarnings(
  sinks: Readonly<Record<string, SinkOptions>>,
  ruleNames: Iterable<string>,
): string[] {
  const known = [...ruleNames, GATEWAY_RULE];
  const warnings = Object.entries(sinks).flatMap(([name, { rules = [] }]) =>
    rules
      .filter((pattern) => !known.some(globMatcher([pattern])))
      .map((pattern) => `sink "${name}": no rule is named "${pattern}"${didYouMean(pattern, known)}`),
  );
  const fault = { id: '', time: '', gateway: '', rule: GATEWAY_RULE, kind: 'fault' } as const;
  if (!Object.entries(sinks).some(([name, sink]) => selectionOf(name, sink)(fault)))
    warnings.push(
      'no sink takes faults, so nobody is told of a lost sensor or a full disk; ' +
        `add a sink with \`rules: [${GATEWAY_RULE}]\``,
    );
  return warnings;
}
