/** One line of a recording: what `run --record` writes and `replay` reads. */
import { isUtf8 } from 'node:buffer';
import type { Message } from '../intake/intake.js';

export interface Step {
  /** Milliseconds since 1970 UTC. */
  readonly at: number;
  readonly source?: string;
  /** The port opened just now, before any `message`. */
  readonly opened?: boolean;
  readonly up?: boolean;
  /** From a serial source, a payload is bytes as they were read. */
  readonly message?: Message;
  readonly update?: string;
  readonly stop?: boolean;
  readonly stepped?: boolean;
}

export function stepLine({ at, message, ...rest }: Step): string {
  return JSON.stringify({ at: new Date(at).toISOString(), ...rest, ...(message && messageFields(message)) });
}

function messageFields(message: Message): object {
  if (!('payload' in message)) return message;
  const { payload, topic, retained, device, mediaType } = message;
  const content =
    typeof payload === 'string' || isUtf8(payload)
      ? { payload: payload.toString() }
      : { hex: payload.toString('hex') };
  return { topic, device, type: mediaType, ...content, retained: retained || undefined };
}
