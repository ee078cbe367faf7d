/** Topic patterns: MQTT's filters, in which `{name}` is a `+` that captures its level. */

const CAPTURE = /^\{([^{}]+)\}$/;
const SHARED_SUBSCRIPTION = /^\$share\/[^/]+\//;

/** The MQTT filter that a pattern stands for. */
export const filterOf = (pattern: string) =>
  pattern
    .split('/')
    .map((level) => (CAPTURE.test(level) ? '+' : level))
    .join('/');

/** The levels of a pattern that come before its first wildcard. A pattern with none is a topic, and has no prefix. */
export function patternPrefix(pattern: string): string[] {
  const levels = pattern.replace(SHARED_SUBSCRIPTION, '').split('/');
  return levels.slice(
    0,
    Math.max(
      0,
      levels.findIndex((level) => /^[+#{]/.test(level)),
    ),
  );
}

/** What is wrong with a pattern, if anything. */
export function patternFault(pattern: string): string | undefined {
  if (pattern === '') return 'a topic cannot be empty';
  const levels = pattern.split('/');
  if (levels.slice(0, -1).includes('#')) return '"#" must be the last level of a topic';
  const mixed = levels.find((level) => level.length > 1 && /[+#{}]/.test(level) && !CAPTURE.test(level));
  return mixed && `"${mixed}": a "+", "#" or {name} must be a whole level, as in "site/{device}/+"`;
}

export interface Captures {
  readonly device: string | undefined;
  readonly property: string | undefined;
}

const joined = (levels: readonly string[], indexes: readonly number[], separator: string) =>
  (indexes.length === 1 ? levels[indexes[0]!] : indexes.map((index) => levels[index]).join(separator)) ||
  undefined;

export class TopicPattern {
  /** `undefined` matches any one level. */
  readonly #levels: readonly (string | undefined)[];
  readonly #openEnded: boolean;
  readonly #device: number[] = [];
  readonly #property: number[] = [];
  readonly #uncaptured: number[] = [];

  constructor(pattern: string) {
    const levels = pattern.replace(SHARED_SUBSCRIPTION, '').split('/');
    this.#openEnded = levels.at(-1) === '#';
    if (this.#openEnded) levels.pop();
    this.#levels = levels.map((level, index) => {
      if (level === '{device}') this.#device.push(index);
      if (level === '{property}') this.#property.push(index);
      if (level === '+' || (CAPTURE.test(level) && level !== '{device}')) this.#uncaptured.push(index);
      return level === '+' || CAPTURE.test(level) ? undefined : level;
    });
  }

  /** Returns the captures if the topic matches. A name that is captured at several levels is all of them, joined. */
  match(levels: readonly string[]): Captures | undefined {
    const wanted = this.#levels;
    if (this.#openEnded ? levels.length < wanted.length : levels.length !== wanted.length) return undefined;
    for (let index = 0; index < wanted.length; index++)
      if (wanted[index] !== undefined && wanted[index] !== levels[index]) return undefined;
    return { device: joined(levels, this.#device, '/'), property: joined(levels, this.#property, '_') };
  }

  /** A name for a bare value where no `{property}` gives one: the levels that tell its topic from others. */
  bareName(levels: readonly string[]): string {
    const telling = (index: number) =>
      index >= this.#levels.length ||
      this.#uncaptured.includes(index) ||
      (index === levels.length - 1 && !this.#device.includes(index));
    return levels.filter((_, index) => telling(index)).join('_');
  }
}
