/** What a message's relative IRIs are resolved against. */
export const BASE_IRI = 'urn:retegate:message/';

/** Prefixes and contexts may make a message's terms this many times as long as `limits.message`. */
export const MOST_EXPANSION = 4;
