export type JsonObject = Readonly<Record<string, unknown>>;

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** Looks a key up without reaching the prototype, since keys come from users and devices. */
export const own = <Item>(record: Readonly<Record<string, Item>> | undefined, key: string) =>
  record && Object.hasOwn(record, key) ? record[key] : undefined;
