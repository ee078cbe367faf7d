/** What an alert lacks, and what to do about it, in words. */
import type { LatestReading } from '../engine/contract.js';
import { readableDuration } from '../model/duration.js';
import type { Lack } from './survey.js';

export interface Shortfall {
  /** The name as the alert writes it. */
  readonly name: string;
  readonly cause: Lack['cause'];
  /** As in "limit has no value". */
  readonly text: string;
  readonly advice: string;
}

const MOST_NAMED = 10;
const LONGEST_VALUE = 40;

function textAndAdvice({ need, cause, sender, series }: Lack, latest?: LatestReading): [string, string] {
  const { key, name, owner } = need.name;
  if (sender === undefined)
    return [
      `${key} has no value`,
      `Give the device a tag ${owner} that names a device which has been heard.`,
    ];
  switch (cause) {
    case 'none':
      return [
        `${key} has no value`,
        `Have ${sender} send ${name}, give it a tag of that name, or write default(${key}, VALUE) in the alert.`,
      ];
    case 'expired':
      return [`${key} has expired`, `Check the power and the link of ${sender}, or lengthen \`expire\`.`];
    case 'text':
      return typeof latest?.value === 'string'
        ? [
            `${key} is the text ${JSON.stringify(latest.value.slice(0, LONGEST_VALUE))} and not a number`,
            `Check the sensor of ${sender}. If it is meant to send words, write ${key} == "WORD" in the alert.`,
          ]
        : [`${key} is text and not a number`, `Set the tag ${name} of ${sender} to a number.`];
    case 'failed':
      return [
        `${key} gives no usable reading (${series!.stored.failure!.detail})`,
        `Check ${sender} itself, and then its sensor and wiring.`,
      ];
    case 'intermittent':
      return [
        `${key} has been unknown at times, which began the hold again, so the alarm is overdue`,
        `Look at ${sender} now: the condition has been true whenever it was known.`,
      ];
    case 'stopped':
      return [
        `${key} came every ${readableDuration(series!.stored.rhythm.beat!)} and has stopped`,
        `Check the power and the link of ${sender}. If it sends only changes, give ${name} \`sporadic: true\`.`,
      ];
  }
}

export function shortfallOf(lack: Lack, latest: LatestReading | undefined): Shortfall {
  const [text, advice] = textAndAdvice(lack, latest);
  return { name: lack.need.name.key, cause: lack.cause, text, advice };
}

/** Gives each text once, and only the first few. */
function listed(texts: readonly string[], separator = ', '): string {
  const all = [...new Set(texts)];
  const more = all.length > MOST_NAMED ? [`and ${all.length - MOST_NAMED} more`] : [];
  return [...all.slice(0, MOST_NAMED), ...more].join(separator);
}

export const lacksText = (lacks: readonly Shortfall[]) =>
  listed(
    lacks.map(({ text }) => text),
    '; ',
  );

/** The `message` and `values` of a device's notice. */
export function noticeText(device: string, blind: readonly { rule: string; lacks: readonly Shortfall[] }[]) {
  const lacks = blind.flatMap(({ lacks }) => lacks);
  const rules = [...new Set(blind.map(({ rule }) => rule))];
  const alerts = `${rules.length === 1 ? 'alert' : 'alerts'} ${listed(rules.map((rule) => JSON.stringify(rule)))}`;
  return {
    message: `${alerts} cannot watch ${device}: ${lacksText(lacks)}. ${listed(
      lacks.map(({ advice }) => advice),
      ' ',
    )}`,
    values: { alerts: listed(rules), lacking: listed(lacks.map(({ name }) => name)) },
  };
}
