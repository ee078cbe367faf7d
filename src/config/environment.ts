import type { Secret } from '../model/redaction.js';
import type { KeyPath } from './yaml-file.js';

export type Environment = Readonly<Record<string, string | undefined>>;

/** A value that holds `${NAME}`. */
export interface Reference {
  readonly path: KeyPath;
  readonly name: string;
  /** `undefined` if the variable is not set, in which case the text is left as written. */
  readonly value: string | undefined;
}

const REFERENCE = /\$(\$?)\{([A-Za-z_]\w*)\}/g;

/** Fills in `${NAME}` once YAML is parsed, so that no variable can add a key. `$${NAME}` stands for `${NAME}`. */
export function substitute(
  data: unknown,
  environment: Environment,
): { data: unknown; references: Reference[] } {
  const references: Reference[] = [];
  const fill = (value: unknown, path: KeyPath): unknown => {
    if (Array.isArray(value)) return value.map((item, index) => fill(item, [...path, index]));
    if (typeof value === 'object' && value !== null)
      return Object.fromEntries(
        Object.entries(value).map(([key, item]) => [key, fill(item, [...path, key])]),
      );
    if (typeof value !== 'string') return value;
    return value.replace(REFERENCE, (written, escaped: string, name: string) => {
      if (escaped) return written.slice(1);
      references.push({ path, name, value: environment[name] });
      return environment[name] ?? written;
    });
  };
  return { data: fill(data, []), references };
}

export const asSecret = ({ name, value = '' }: Reference): Secret => ({ value, label: `\${${name}}` });
