/** Which values of a configuration must never be shown. */
import { unescape } from 'node:querystring';
import type { Secret } from '../model/redaction.js';
import type { Config } from './config.js';
import { asSecret, type Reference } from './environment.js';

const ADDRESS_KEYS = ['http', 'proxy', 'mqtt', 'nats', 'ztreamy'];
/** What these keys hold is sent to the other side, which may quote it back. */
const SENT_KEYS = [
  ...ADDRESS_KEYS,
  ...[
    'username',
    'password',
    'token',
    'tokens',
    'headers',
    'client_id',
    'topic',
    'subject',
    'body',
    'states',
  ],
];
const CREDENTIAL_NAME = /auth|cookie|key|pass|secret|sig|token/i;
/** A word within a secret that no ordinary text would have is a secret by itself, as a web hook's last segment is. */
const UNUSUAL_WORD = /\d|.[A-Z]|.{12}/;

/** Whatever `${NAME}` put into a connection, and the credentials that are written out. */
export function secretsOf(
  { sources, sinks, fleet, server }: Config,
  references: readonly Reference[],
): Secret[] {
  const connections: object[] = [
    ...Object.values(sources),
    ...Object.values(sinks),
    fleet ?? {},
    ...(server ? [server, ...Object.values(server.tokens)] : []),
  ];
  const isSent = ({ path }: Reference) =>
    SENT_KEYS.includes(String(path[path[0] === 'sources' || path[0] === 'sinks' ? 2 : 1]));
  const written = connections.flatMap(credentialsIn).map((value) => ({ value, label: '***' }));
  return [...written, ...references.filter(isSent).map(asSecret)].flatMap(({ value, label }) =>
    partsOf(value).map((part) => ({ value: part, label })),
  );
}

function credentialsIn({ password, token, headers, ...others }: Partial<Record<string, unknown>>): string[] {
  const named = Object.entries((headers ?? {}) as Record<string, string>);
  const found = [password, token];
  for (const address of ADDRESS_KEYS.flatMap((key) => String(others[key]).split(/,\s*(?=\w+:\/\/)/))) {
    if (!URL.canParse(address)) continue;
    const { username, password, searchParams } = new URL(address);
    // HTTP sends the two as one word of base64.
    if (password) found.push(password, Buffer.from(unescape(`${username}:${password}`)).toString('base64'));
    named.push(...searchParams);
  }
  for (const [name, value] of named) if (CREDENTIAL_NAME.test(name)) found.push(value);
  return found.filter((value) => typeof value === 'string');
}

/** The parts of a secret that the other side may quote alone: a URL's path and query, and each long word. */
function partsOf(value: string): string[] {
  const rest = value.replace(/^\w+:\/\/[^/?]*/, '');
  const words = value.split(/[^\w.~+%-]/).filter((word) => UNUSUAL_WORD.test(word));
  return [value, rest, rest.split('?')[0]!, ...words];
}
