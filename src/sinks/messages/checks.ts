/** What can be wrong with the keys of a sink that sends messages. */
import { formatDuration } from '../../model/duration.js';
import { natsLoginProblems } from '../../transport/nats-options.js';
import type { SinkOptions } from '../options.js';
import { formatsIn, namesIn, structureOf } from '../template.js';
import { recipientsOf } from './options.js';
import { groupOf, holdsText, isMailOrNtfy, TEXT_NAMES } from './style.js';
import { TIME_CODES, unknownCodeIn } from './time-format.js';

type KeyProblem = readonly [key: string, message: string];

const ADDRESS = String.raw`[^\s@<>(),;:"{}]+@[^\s@<>(),;:"{}]+`;
const MAILBOX = new RegExp(`^(?:${ADDRESS}|(?:"[^"\\r\\n]*" *|[^\\r\\n@<>,;:"]*)<${ADDRESS}>)$`);
const IN_A_URL = 'in a password, write % as %25, # as %23, / as %2F and ? as %3F';

export function* messageProblems(sink: SinkOptions): Generator<KeyProblem> {
  for (const key of ['http', 'headers', 'topic', 'subject', 'body', 'states'] as const)
    for (const code of formatsIn(sink[key]).flatMap((format) => unknownCodeIn(format) ?? []))
      yield [key, `${code} is no code for a time; use ${TIME_CODES.join(' ')}`];
  if (sink.smtp !== undefined) yield* mailProblems(sink.smtp, sink);
  for (const key of ['range', 'properties', 'gap'] as const)
    if (sink[key] !== undefined && !sink.report)
      yield [key, `\`${key}\` is for a report: add \`report: monthly\``];
  if (sink.ntfy !== undefined) yield* ntfyProblems(sink.ntfy);
  if (isMailOrNtfy(sink)) yield* textProblems(sink);
  else if (sink.group) yield* groupProblems(sink);
  const group = groupOf(sink);
  if (group && sink.expire !== undefined && sink.expire <= group)
    yield [
      'expire',
      `events would expire while they wait for \`group\` (${formatDuration(group)}); shorten that`,
    ];
}

function* textProblems(sink: SinkOptions): Generator<KeyProblem> {
  const address = (sink.smtp ?? sink.ntfy)!;
  const inUrl = URL.parse(address);
  if (inUrl?.password && (sink.password ?? sink.password_file ?? sink.token))
    yield [sink.smtp ? 'smtp' : 'ntfy', 'give the login in the URL or under its own keys, not both'];
  if (sink.states) yield ['states', '`states` is for something that is switched; leave it out'];
  if (sink.format !== 'json') yield ['format', 'this sink sends text; leave out `format`'];
  if (sink.body !== undefined && typeof sink.body !== 'string')
    yield ['body', 'expected text; put it in quotes'];
  yield* natsLoginProblems({ ...sink, nats: address });
}

function* mailProblems(smtp: string, { from, to }: SinkOptions): Generator<KeyProblem> {
  const url = URL.parse(smtp);
  if (!url?.hostname || !/^smtps?:\/\/[^/?#]+\/?$/i.test(smtp) || !isPercentEncoded(smtp))
    yield [
      'smtp',
      `expected a URL such as smtps://mail.example.org or smtp://mail.example.org:587; ${IN_A_URL}`,
    ];
  else if (!url.username !== !url.password)
    yield [
      'smtp',
      'a login in the URL needs both a user name and a password; or use `username` and `password`',
    ];
  if (from === undefined) yield ['smtp', "a mail needs `from`, the sender's address"];
  const recipients = recipientsOf(to);
  if (recipients.length === 0) yield ['smtp', "a mail needs `to`, the recipient's address"];
  const expected = 'expected an address such as ana@example.org, or Ana <ana@example.org>';
  if (from !== undefined && !MAILBOX.test(from.trim())) yield ['from', expected];
  if (!recipients.every((address) => MAILBOX.test(address))) yield ['to', `${expected}, or a list of such`];
}

function* ntfyProblems(ntfy: string): Generator<KeyProblem> {
  const url = URL.parse(ntfy);
  if (!url || !/^https?:$/.test(url.protocol) || !isPercentEncoded(ntfy))
    yield ['ntfy', `expected a topic's URL, such as https://ntfy.sh/TOPIC; ${IN_A_URL}`];
  else if (!/\/[\w-]{1,64}\/?$/.test(url.pathname))
    yield ['ntfy', 'the URL must end in a topic, which is up to 64 letters, digits, - and _'];
}

function* groupProblems({
  body,
  http = '',
  topic = '',
  subject = '',
  headers = {},
}: SinkOptions): Generator<KeyProblem> {
  const [, type = 'text/plain'] =
    Object.entries(headers).find(([name]) => /^content-type$/i.test(name)) ?? [];
  const isPlainText =
    typeof body === 'string' && structureOf(body) === undefined && /^text\/plain/i.test(type);
  if (!holdsText([body ?? '', http]) && !(isPlainText && namesIn(body).length > 0))
    yield ['group', '`group` makes one text of several events, so the sink needs a `body` that holds {text}'];
  if (holdsText(headers))
    yield ['headers', 'the text of a group has several lines; in a header, use {title}'];
  const particular = namesIn([http, topic, subject]).find(
    (name) => !['title', 'links', ...TEXT_NAMES].includes(name) && name !== 'gateway',
  );
  if (particular)
    yield [
      'group',
      `the events of a group go to one address, which therefore cannot depend on {${particular}}`,
    ];
}

export function isPercentEncoded(text: string): boolean {
  try {
    decodeURIComponent(text);
    return true;
  } catch {
    return false;
  }
}
