/** In a fleet the keys under `devices:` are GATEWAY/DEVICE, and may be patterns. */
import type { DeclaredDevice, Program } from '../engine/contract.js';
import { globMatcher } from '../model/glob.js';

const isPattern = ({ name }: DeclaredDevice) => /[*?]/.test(name);

/** A device has the tags of all the keys that fit it: later patterns win over earlier ones, and its own over all. */
export function tagsByPattern(written: readonly DeclaredDevice[]): NonNullable<Program['tagsOf']> {
  const patterns = written.filter(isPattern).map(({ name, tags }) => ({ fits: globMatcher([name]), tags }));
  const named = new Map(written.map(({ name, tags }) => [name, tags]));
  return (name) => {
    const layers = patterns.filter(({ fits }) => fits(name)).map(({ tags }) => tags);
    if (named.has(name)) layers.push(named.get(name)!);
    return layers.length === 0
      ? undefined
      : Object.fromEntries(layers.flatMap((tags) => Object.entries(tags)));
  };
}

/** Only a device that is named in full is known before it is heard. */
export function devicesByPattern(written: readonly DeclaredDevice[]): Pick<Program, 'devices' | 'tagsOf'> {
  const tagsOf = tagsByPattern(written);
  const named = written.filter((device) => !isPattern(device));
  return { devices: named.map(({ name }) => ({ name, tags: tagsOf(name)! })), tagsOf };
}
