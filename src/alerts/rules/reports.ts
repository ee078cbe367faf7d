/** The queries that give an alert's events. Each rests on something that lasts one tick, so a reload repeats none. */
import type { MessageKind } from '../../model/derived-event.js';
import { formatDuration } from '../../model/duration.js';
import { TRUE } from '../../rdf/term.js';
import { inputsOf } from '../formula/formula.js';
import type { MessagePart } from '../formula/parse.js';
import type { Definition } from '../definition.js';
import { Bindings } from './bindings.js';
import type { Draft } from './draft.js';
import { remindTimer } from './episode.js';
import { summariesOf, windowOn } from './spans.js';
import { block, durationText, inTick, quoted, type Lines } from './sparql-text.js';
import { conditionOf, keepsVerdict } from './verdict.js';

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

/** What a report begins with. */
interface Occasion {
  /** It binds `?device` and `?name`. */
  readonly where: Lines;
  readonly from?: string;
  /** The values that `where` has bound already. */
  readonly bindings: Bindings;
}

/** The rules that raise and clear have joined the condition's tags already, so a report starts from those joins. */
function upon(draft: Draft, ...trigger: Lines[]): Occasion {
  const bindings = new Bindings(draft);
  const { when } = draft.alert;
  if (when && !keepsVerdict(draft.alert))
    for (const input of inputsOf(when)) if (input.kind === 'name') bindings.value(input);
  return { where: [draft.watched, bindings.takeSteady(), trigger], bindings };
}

/** Nothing follows from such a match, so no verdict is kept for it: a condition that flickers changes no fact. */
function uponEach(draft: Draft, property: string): Occasion {
  const bindings = new Bindings(draft);
  const condition = conditionOf(draft.alert, bindings);
  const test = condition !== TRUE && `FILTER(${draft.expression(condition)})`;
  const { name, from } = windowOn(draft.property(property), 0);
  const where = [
    block('', draft.watched, bindings.takePatterns(), test),
    block(`WINDOW ${name}`, '?reading sosa:madeBySensor ?device'),
  ];
  return { where, from, bindings };
}

function writeReport(draft: Draft, kind: MessageKind, { where, from, bindings }: Occasion): void {
  const { alert } = draft;
  const { missing } = alert.options;
  const written = alert.messages[kind] ?? (kind === 'cleared' ? undefined : alert.messages.raised);
  const parts = written ?? defaultMessage(alert, kind);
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
    from,
    select: [
      ...(alert.perDevice ? ['(?name AS ?_device)'] : []),
      `("${alert.severity}" AS ?_severity)`,
      '?_message',
      ...select,
    ],
    where: [
      where,
      !alert.momentary && draft.fact('since', '?since'),
      bindings.patterns,
      parts.some((part) => part.kind === 'duration') && [
        // A silence began a whole period before it was noticed.
        `BIND(NOW() - ?since${missing === undefined ? '' : ` + ${durationText(missing)}`} AS ?duration)`,
      ],
      `BIND(${message} AS ?_message)`,
    ],
  });
}

export function writeReports(draft: Draft): void {
  const { at, each, options } = draft.alert;
  if (each !== undefined) return writeReport(draft, 'match', uponEach(draft, each));
  if (at) return writeReport(draft, 'match', upon(draft, inTick('?device this:match true')));
  writeReport(draft, 'raised', upon(draft, inTick('?device this:raised true')));
  if (options.remind !== undefined) {
    const { fired } = draft.timer(remindTimer(options.remind));
    writeReport(draft, 'reminder', upon(draft, fired, draft.fact('open', '?open')));
  }
  writeReport(draft, 'cleared', upon(draft, inTick('?device this:cleared true')));
}
