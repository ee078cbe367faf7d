/** Which values of a configuration must never be shown. */
import { readFileSync } from 'node:fs';
import { unescape } from 'node:querystring';
import { isDeepStrictEqual } from 'node:util';
import { redactor, type Redact, type Secret } from '../model/redaction.js';
import type { Config } from './config.js';
import { asSecret, type Reference } from './environment.js';

/**
 * The keys of a source, a sink, the fleet or the server that hold names and paths, which are there to be shown. What a
 * variable puts into any other key of theirs is a secret, so a new key is safe until it is listed here.
 */
export const SHOWN_KEYS = [
  ...[
    'device',
    'columns',
    'topics',
    'properties',
    'units',
    'stream',
    'format',
    'timezone',
    'retained',
    'order',
  ],
  ...['rules', 'kinds', 'method', 'version', 'parity', 'fleet', 'name', 'listen', 'public', 'origins', 'may'],
  ...['url', 'devices', 'during'],
  ...['serial', 'mapping', 'password_file', 'creds', 'ca', 'cert', 'key', 'cert_key'],
];
const CREDENTIAL_NAME = /auth|cookie|key|pass|secret|sig|token/i;
/** A word within a secret that no ordinary text would have is a secret by itself, as a web hook's last segment is. */
const UNUSUAL_WORD = /\d|.[A-Z]|.{12}/;

type Connection = Partial<Record<string, unknown>>;

/** Hides whatever `${NAME}` put into a connection, the credentials that are written out, and those in files. */
export function redactorOf(config: Config, references: readonly Reference[]): Redact {
  const { sources, sinks, fleet, server } = config;
  const connections: Connection[] = [
    ...Object.values(sources),
    ...Object.values(sinks),
    fleet ?? {},
    ...(server ? [server, ...Object.values(server.tokens)] : []),
  ];
  const secrets = [
    ...connections.flatMap(credentialsIn).map(unnamed),
    ...references.filter((reference) => isSecret(reference, config)).map(asSecret),
  ].flatMap(partsOf);
  const files = new Set(
    connections.flatMap(({ password_file, creds }) => [password_file, creds]).filter(isText),
  );

  // A file is read again for each connection, so it may hold a new password by now, while the old one is still in use.
  let inFiles = [...files].map(credentialsInFile);
  const withFiles = (values: string[][]) =>
    redactor([...values.flat().map(unnamed).flatMap(partsOf), ...secrets]);
  let redact = withFiles(inFiles);
  const first = inFiles;
  return (text) => {
    const present = [...files].map(credentialsInFile);
    if (!isDeepStrictEqual(present, inFiles)) {
      redact = withFiles([...first, ...inFiles, ...present]);
      inFiles = present;
    }
    return redact(text);
  };
}

const isText = (value: unknown) => typeof value === 'string';
const unnamed = (value: string): Secret => ({ value, label: '***' });

function isSecret({ path }: Reference, config: Config): boolean {
  const section = String(path[0]);
  if (!['sources', 'sinks', 'fleet', 'server'].includes(section)) return false;
  const isNamed = section === 'sources' || section === 'sinks';
  const key = path[1] === 'tokens' && !isNamed ? path[3] : path[isNamed ? 2 : 1];
  // A duration or a speed has become a number by now.
  const value = path.reduce<unknown>(
    (parent, step) => (parent as Connection | undefined)?.[String(step)],
    config,
  );
  return !SHOWN_KEYS.includes(String(key)) && typeof value !== 'number' && typeof value !== 'boolean';
}

function credentialsIn({ password, token, headers, ...others }: Connection): string[] {
  const named = Object.entries((headers ?? {}) as Record<string, string>);
  const found = [password, token];
  const addresses = Object.values(others).filter(isText);
  for (const address of addresses.flatMap((list) => list.split(/,\s*(?=\w+:\/\/)/))) {
    if (!URL.canParse(address)) continue;
    const { username, password, searchParams } = new URL(address);
    // A user name alone is a token. HTTP sends the two as one word of base64.
    if (username || password)
      found.push(password || username, Buffer.from(unescape(`${username}:${password}`)).toString('base64'));
    named.push(...searchParams);
  }
  for (const [name, value] of named) {
    if (CREDENTIAL_NAME.test(name)) found.push(value);
    const login = /^Basic +(\S+)$/i.exec(value)?.[1];
    if (login) found.push(Buffer.from(login, 'base64').toString().replace(/^.*?:/, ''));
  }
  return found.filter(isText);
}

/** The lines of a file that holds a password, or the JWT and seed of a NATS credentials file. */
function credentialsInFile(path: string): string[] {
  try {
    const text = readFileSync(path, 'utf8');
    return text.includes('BEGIN NATS') ? (text.match(/^[\w.-]{40,}/gm) ?? []) : text.split(/\r?\n/);
  } catch {
    // The connection cannot read it either, and says so.
    return [];
  }
}

/** The parts of a secret that the other side may quote alone: a URL's path and query, and each long word. */
function partsOf({ value, label }: Secret): Secret[] {
  const rest = value.replace(/^\w+:\/\/[^/?]*/, '');
  const words = value.split(/[^\w.~+%-]/).filter((word) => UNUSUAL_WORD.test(word));
  return [value, rest, rest.split('?')[0]!, ...words].map((part) => ({ value: part, label }));
}
