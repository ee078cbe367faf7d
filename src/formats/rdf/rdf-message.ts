/** What a message's relative IRIs are resolved against. */
export const BASE_IRI = 'urn:retegate:message/';

/** Prefixes and contexts may expand a message's terms to this many times `limits.message`. */
export const MOST_EXPANSION = 4;
