/** The queries that give an alert's events. Each starts from a fact that lasts one tick, so a reload repeats none. */
import { formatDuration } from '../../model/duration.js';
import { inputsOf } from '../formula/formula.js';
import type { MessagePart } from '../formula/parse.js';
import type { Definition } from '../definition.js';
import type { MessageKind } from '../options.js';
import { Bindings } from './bindings.js';
import type { Draft } from './draft.js';
import { remindTimer } from './episode.js';
import { summariesOf } from './spans.js';
import { durationText, inTick, quoted, type Lines } from './sparql-text.js';

const words = (text: string): MessagePart => ({ kind: 'text', text });
const DEVICE: MessagePart = { kind: 'device', offset: 0 };
const DURATION: MessagePart = { kind: 'duration', offset: 0 };
const VERBS = { raised: 'raised', reminder: 'still open', cleared: 'cleared', match: 'matched' };

/** As in "warm cleared for fridge1 after 1h30m: temperature = 5.5, limit = 8". */
function defaultMessage(
  { name, when, names, perDevice, options }: Definition,
  kind: MessageKind,
): MessagePart[] {
  const parts = [words(`${name} ${VERBS[kind]}`)];
  if (perDevice) parts.push(words(' for '), DEVICE);
  if (options.missing !== undefined && options.during !== undefined) {
    // The episode goes by the period: the silence may be older, and may not be over.
    const least = `: no reading for at least ${formatDuration(options.missing)}`;
    return kind === 'cleared' ? parts : [...parts, words(least)];
  }
  if (options.missing !== undefined) {
    return [...parts, words(kind === 'cleared' ? ': heard again after ' : ': no reading for '), DURATION];
  }
  if (kind === 'reminder' || kind === 'cleared') parts.push(words(' after '), DURATION);
  const inputs = (when ? inputsOf(when) : names).filter((input) => input.kind !== 'during');
  const shown = new Map(inputs.map((input) => [input.kind === 'name' ? input.key : input.text, input]));
  return [
    ...parts,
    ...[...shown].flatMap(([label, input], index) => [words(`${index ? ',' : ':'} ${label} = `), input]),
  ];
}

function messageText(draft: Draft, parts: readonly MessagePart[], bindings: Bindings): string {
  const pieces = parts.map((part) => {
    if (part.kind === 'text') return quoted(part.text);
    // Our own messages name the gateway too. The user's have {gateway} for that.
    if (part.kind === 'device')
      return draft.manyGateways && part !== DEVICE ? 'STRAFTER(?name, "/")' : '?name';
    if (part.kind === 'duration') return 'rg:text(?duration)';
    return `COALESCE(rg:text(${draft.expression(bindings.value(part))}), "unknown")`;
  });
  return `CONCAT(${pieces.join(', ')})`;
}

function writeReport(draft: Draft, kind: MessageKind, trigger: Lines): void {
  const { alert } = draft;
  const { missing } = alert.options;
  const written = alert.messages[kind] ?? (kind === 'cleared' ? undefined : alert.messages.raised);
  const parts = written ?? defaultMessage(alert, kind);
  const bindings = new Bindings(draft);
  const message = messageText(draft, parts, bindings);

  // Matched though not selected, as is `since`, so that they are in the event's evidence.
  for (const summary of summariesOf(draft)) bindings.value(summary);

  const valueKeys = new Map<string, string>();
  const select = new Set<string>();
  for (const name of alert.names) {
    const value = draft.expression(bindings.value(name));
    // Two spellings of one name are two keys.
    const variable = select.has(value) ? bindings.fresh(name.key).name : value.slice(1);
    select.add(select.has(value) ? `(${value} AS ?${variable})` : value);
    if (variable !== name.key) valueKeys.set(variable, name.key);
  }

  draft.file.query({
    name: kind,
    comment: `The "${kind}" event.`,
    kind,
    valueKeys,
    select: [
      ...(alert.perDevice ? ['(?name AS ?_device)'] : []),
      `("${alert.severity}" AS ?_severity)`,
      '?_message',
      ...select,
    ],
    where: [
      trigger,
      draft.watched,
      !alert.momentary && draft.fact('since', '?since'),
      parts.some((part) => part.kind === 'duration') && [
        // A silence began a whole period before it was noticed.
        `BIND(NOW() - ?since${missing === undefined ? '' : ` + ${durationText(missing)}`} AS ?duration)`,
      ],
      bindings.patterns,
      `BIND(${message} AS ?_message)`,
    ],
  });
}

export function writeReports(draft: Draft): void {
  const { momentary, options } = draft.alert;
  if (momentary) return writeReport(draft, 'match', inTick('?device this:match ?event'));
  writeReport(draft, 'raised', inTick('?device this:raised true'));
  if (options.remind !== undefined) {
    writeReport(draft, 'reminder', [
      draft.timer(remindTimer(options.remind)).fired,
      draft.fact('open', '?open'),
    ]);
  }
  writeReport(draft, 'cleared', inTick('?device this:cleared true'));
}
