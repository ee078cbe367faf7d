/** Which device and property a sample is about. */
import type { Sample } from '../formats/format.js';
import { TopicPattern } from '../formats/topics.js';
import { normaliseName } from '../model/reading.js';
import { detached } from '../rdf/term.js';
import type { SourcePlan } from './plan.js';

/** The device and property that a message's source, topic or URL gives its samples. */
export interface Address {
  /** This device wins over the one that a sample names. */
  readonly device: string | undefined;
  /** The device of a sample that names none. */
  readonly defaultDevice: string;
  /** The name of a bare value, and the prefix of any other value's name. */
  readonly property?: string | undefined;
  readonly topic?: { readonly pattern: TopicPattern; readonly levels: readonly string[] };
}

const ANY_TOPIC = new TopicPattern('#');
const BARE = 'value';

const REMEMBERED_TOPICS = 4096;
const LONGEST_REMEMBERED = 200;

/** Finds the `Address` of a source's messages. It caches by topic, so that each topic is split and matched once. */
export class Addresses {
  readonly #source: string;
  readonly #plan: SourcePlan;
  readonly #byTopic = new Map<string, Address>();

  constructor(source: string, plan: SourcePlan) {
    this.#source = source;
    this.#plan = plan;
  }

  /** `undefined` if the source has topics and none of them matches. */
  of(topic: string | undefined, device: string | undefined): Address | undefined {
    if (topic === undefined || device !== undefined || topic.length > LONGEST_REMEMBERED)
      return addressOf(this.#source, this.#plan, topic, device);
    let address = this.#byTopic.get(topic);
    if (address) return address;
    address = addressOf(this.#source, this.#plan, topic, undefined);
    // A full cache evicts nothing: in a flood of new topics, evicted entries would pile up in V8's old generation.
    if (address && this.#byTopic.size < REMEMBERED_TOPICS) this.#byTopic.set(topic, address);
    return address;
  }
}

function addressOf(
  source: string,
  { options, patterns = [ANY_TOPIC] }: SourcePlan,
  topic: string | undefined,
  device: string | undefined,
): Address | undefined {
  const given = options.device ?? device;
  if (topic === undefined) return { device: given, defaultDevice: source };
  const levels = topic.split('/');
  for (const pattern of patterns) {
    const captured = pattern.match(levels);
    if (captured)
      return {
        device: given ?? captured.device,
        defaultDevice: source,
        property: captured.property,
        topic: { pattern, levels },
      };
  }
  return undefined;
}

/** A sample's property, before it is normalised. */
export function writtenName({ name }: Sample, { property, topic }: Address): string {
  if (name === '') return property ?? (topic?.pattern.bareName(topic.levels) || BARE);
  if (property === undefined) return name;
  const same = name === BARE || name.toLowerCase() === property.toLowerCase();
  return same ? property : `${property}_${name}`;
}

const REMEMBERED_NAMES = 4096;
let normalised = new Map<string, string>();

/** `normaliseName` with a cache, since the same few names come in every message. */
export function propertyName(written: string): string {
  let name = normalised.get(written);
  if (name === undefined) {
    if (normalised.size >= REMEMBERED_NAMES) normalised = new Map();
    name = detached(normaliseName(written));
    normalised.set(detached(written), name);
  }
  return name;
}
