/** Where the parts write for the operator. `host/log.ts` makes the real one. */
export type Log = Record<'info' | 'warn' | 'error', (fields: object, text: string) => void>;
