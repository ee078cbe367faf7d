/** Tests names against patterns in which `*` is any text and `?` any one character. */
export function globMatcher(patterns: readonly string[]): (name: string) => boolean {
  const split = patterns.map((pattern) => [...pattern]);
  return (name) => {
    const letters = [...name];
    return split.some((pattern) => matches(pattern, letters));
  };
}

export const isPattern = (key: string): boolean => /[*?]/.test(key);

/** Makes a function that gives the keys that fit a name: the patterns in their order, and then the name itself. */
export function keysFitting(keys: readonly string[]): (name: string) => string[] {
  const patterns = keys.filter(isPattern).map((key) => ({ key, fits: globMatcher([key]) }));
  const names = new Set(keys.filter((key) => !isPattern(key)));
  return (name) => {
    const fitting = patterns.filter(({ fits }) => fits(name)).map(({ key }) => key);
    return names.has(name) ? [...fitting, name] : fitting;
  };
}

// Only the last `*` is ever tried again, so no name can make this slow, as it could a regular expression.
function matches(pattern: readonly string[], name: readonly string[]): boolean {
  let [inPattern, inName, afterStar, starEnd] = [0, 0, -1, 0];
  while (inName < name.length) {
    if (pattern[inPattern] === '*') [afterStar, starEnd] = [++inPattern, inName];
    else if (pattern[inPattern] === '?' || pattern[inPattern] === name[inName]) {
      inPattern++;
      inName++;
    } else if (afterStar >= 0) [inPattern, inName] = [afterStar, ++starEnd];
    else return false;
  }
  return pattern.slice(inPattern).every((letter) => letter === '*');
}
