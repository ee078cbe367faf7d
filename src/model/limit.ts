/** One key under `limits:`. Each folder lists its own, and config/limits.ts gathers them. */
export interface Limit {
  readonly default: number;
  /** A `size` is in bytes and written `64MB`; a `duration` is in milliseconds and written `30s`. */
  readonly unit: 'count' | 'size' | 'duration';
  /** One line for the manual and for editors. */
  readonly means: string;
}

export type LimitValues<Table> = { readonly [Key in keyof Table]: number };

export function defaultLimits<Table extends Record<string, Limit>>(table: Table): LimitValues<Table> {
  const entries = Object.entries(table).map(([key, limit]) => [key, limit.default]);
  return Object.fromEntries(entries) as LimitValues<Table>;
}
