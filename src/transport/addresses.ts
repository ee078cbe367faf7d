/** The values of options that a running gateway reads too. They are apart from the schemas, which it does not load. */

export const EMBEDDED = 'embedded';
export const DEFAULT_BAUD = 115_200;

/** `1883`, `0.0.0.0:1883` or `[::1]:1883`; `undefined` for any other text. */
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

/** With no user name or password, fit for a log. */
export const serverName = ({ protocol, host }: URL) => `${protocol}//${host}`;
export const natsName = (text: string) => natsServers(text)?.map(serverName).join(',') ?? '';

/** A subject as the topic that intake takes it for. Characters that mean something in a topic alone become `_`. */
export const subjectAsTopic = (subject: string) => subject.replace(/[/+#]/g, '_').replaceAll('.', '/');

/** A source's `subject` as one of `topics`. */
export const subjectAsPattern = (subject: string) =>
  subjectAsTopic(subject).replaceAll('*', '+').replace('>', '#');
