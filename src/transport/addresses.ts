/** Parses the addresses in the options of sources, sinks and the server. This file loads no transport. */

export const EMBEDDED = 'embedded';
export const DEFAULT_BAUD = 115_200;

/** Parses `1883`, `0.0.0.0:1883` or `[::1]:1883`. Returns `undefined` for any other text. */
export function parseListen(listen: string | number): { host?: string; port: number } | undefined {
  const parts = /^(?:(?:\[([\da-f:.]+)\]|([^:[\]]+)):)?(\d{1,5})$/i.exec(String(listen));
  const port = Number(parts?.[3]);
  return parts && port <= 65_535 ? { host: parts[1] ?? parts[2], port } : undefined;
}

export function isLoopback(host: string): boolean {
  return host === 'localhost' || host === '::1' || /^127(\.\d{1,3}){3}$/.test(host);
}

/** Where a `modbus` value points, if it is a TCP address. */
export function tcpAddress(text: string): { host: string; port: number } | undefined {
  const url = text.startsWith('tcp://') && URL.canParse(text) ? new URL(text) : undefined;
  return url?.hostname
    ? { host: url.hostname.replace(/^\[|\]$/g, ''), port: Number(url.port || 502) }
    : undefined;
}

/** The servers of a `nats` key, or `undefined` if any is no NATS URL. */
export function natsServers(text: string): URL[] | undefined {
  const written = text.split(',').map((part) => part.trim());
  if (!written.every((part) => URL.canParse(part))) return undefined;
  const servers = written.map((part) => new URL(part));
  const sound = ({ protocol, hostname }: URL) => ['nats:', 'tls:'].includes(protocol) && hostname !== '';
  return servers.every(sound) ? servers : undefined;
}

/** A server's URL with no user name or password, fit for a log. */
export const serverName = ({ protocol, host }: URL) => `${protocol}//${host}`;
export const natsName = (text: string) => natsServers(text)?.map(serverName).join(',') ?? '';

/** Turns a NATS subject into the MQTT topic that intake works with. Characters that are special only in a topic become `_`. */
export const subjectAsTopic = (subject: string) => subject.replace(/[/+#]/g, '_').replaceAll('.', '/');

/** Turns a NATS source's `subject` into a topic pattern, as `topics` holds them. */
export const subjectAsPattern = (subject: string) =>
  subjectAsTopic(subject).replaceAll('*', '+').replace('>', '#');
