const PARTS = /^([a-zA-Z][a-zA-Z0-9+.-]*:)?(\/\/[^/?#]*)?([^?#]*)(\?[^#]*)?(#.*)?$/s;
const ABSOLUTE = /^[a-zA-Z][a-zA-Z0-9+.-]*:/;
const FORBIDDEN = /[\p{Cc} <>"{}|^`\\]/u;

function withoutDots(path: string): string {
  const kept: string[] = [];
  const segments = path.split('/');
  for (const segment of segments) {
    if (segment === '..' && (kept.length > 1 || kept[0] !== '')) kept.pop();
    if (segment !== '.' && segment !== '..') kept.push(segment);
  }
  if (/^\.\.?$/.test(segments.at(-1) ?? '')) kept.push('');
  return kept.join('/');
}

/**
 * By RFC 3986, section 5, which unlike `URL` changes no letter of an IRI. `undefined` for text that cannot stand
 * in an IRI, or for a relative one without a base.
 */
export function resolveIri(reference: string, base: string | undefined): string | undefined {
  if (FORBIDDEN.test(reference)) return undefined;
  if (ABSOLUTE.test(reference)) return reference;
  const [, , authority, path = '', query, fragment = ''] = PARTS.exec(reference) ?? [];
  const [, baseScheme, baseAuthority = '', basePath = '', baseQuery = ''] = PARTS.exec(base ?? '') ?? [];
  if (!baseScheme) return undefined;
  if (authority) return baseScheme + authority + withoutDots(path) + (query ?? '') + fragment;
  if (path === '') return baseScheme + baseAuthority + basePath + (query ?? baseQuery) + fragment;
  const folder = baseAuthority && !basePath ? '/' : basePath.slice(0, basePath.lastIndexOf('/') + 1);
  const merged = path.startsWith('/') ? path : folder + path;
  return baseScheme + baseAuthority + withoutDots(merged) + (query ?? '') + fragment;
}
