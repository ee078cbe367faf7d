import { createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import type { StateReader } from '../../model/state.js';
import { StoredMap } from '../../store/stored-map.js';

/** What a link allows: to acknowledge one episode, in the name of the sink that sent the link. */
export interface AckGrant {
  readonly sink: string;
  /** The id of the episode's `raised` event. */
  readonly episode: string;
}

const SIGNATURE_BYTES = 16;

/** Makes and checks the links in messages. A link is signed with a stored key, so nothing is stored for each. */
export class AckLinks {
  readonly state: StoredMap<string>;
  #base: string | undefined;

  constructor(read: StateReader) {
    this.state = new StoredMap('delivery.links', read);
  }

  /** `url` is `server.url`. Without it no link is made, and none is honoured. */
  configure(url: string | undefined): void {
    this.#base = url;
    if (url !== undefined && !this.state.get('key')) this.state.set('key', randomBytes(32).toString('hex'));
  }

  urlOf({ sink, episode }: AckGrant): string | undefined {
    if (this.#base === undefined) return undefined;
    const grant = Buffer.from(JSON.stringify([sink, episode]));
    return `${this.#base}/ack/${Buffer.concat([grant, this.#signature(grant)]).toString('base64url')}`;
  }

  /** `code` is a link's last segment. */
  grantOf(code: string): AckGrant | undefined {
    const bytes = Buffer.from(code, 'base64url');
    if (this.#base === undefined || bytes.length <= SIGNATURE_BYTES) return undefined;
    const grant = bytes.subarray(0, -SIGNATURE_BYTES);
    if (!timingSafeEqual(bytes.subarray(-SIGNATURE_BYTES), this.#signature(grant))) return undefined;
    const [sink, episode] = JSON.parse(grant.toString()) as [string, string];
    return { sink, episode };
  }

  #signature(grant: Buffer): Buffer {
    return createHmac('sha256', this.state.get('key')!).update(grant).digest().subarray(0, SIGNATURE_BYTES);
  }
}

/** Takes the links out of a receiver's answer, which may quote a message, and which anyone who may view is shown. */
export const withoutLinks = (text: string) => text.replace(/(ack(?:\\?\/|%2F))[\w-]{22,}/gi, '$1***');
