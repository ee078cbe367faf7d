import { setTimeout as sleep } from 'node:timers/promises';
import type { SerialHandle } from '../../transport/transports.js';
import type { TransportOptions } from '../options.js';
import type { SourceListener } from '../source.js';
import { DEFAULT_POLL, Liveness, startRounds } from './rounds.js';

const DEFAULT_TIMEOUT = 5000;
/** An answer that came sooner after the opening would be dropped, as the end of a line that was under way. */
const SETTLING = 300;

/** Asks the probe on a port that has just opened, until `stop`. Tell `heard` of any bytes, which count as an answer. */
export function startAsking(
  { serial: path, send, poll = DEFAULT_POLL, timeout = DEFAULT_TIMEOUT }: TransportOptions,
  port: SerialHandle,
  listener: SourceListener,
): { heard(): void; stop(): void } {
  const stop = new AbortController();
  const { signal } = stop;
  const liveness = new Liveness(listener, poll);
  const silent = {
    cause: `the probe on ${path} does not answer`,
    remedy: 'check its wires, `baud` and `send`',
  };
  let answered: (() => void) | undefined;

  async function ask(): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    const heard = await new Promise<boolean>((resolve) => {
      const giveUpIn = (wait: number) => {
        clearTimeout(timer);
        timer = setTimeout(resolve, wait, false).unref();
      };
      answered = () => resolve(true);
      // The write may wait for a board to boot, or for good if the other side takes nothing.
      giveUpIn(timeout + DEFAULT_TIMEOUT);
      // A failed write is followed by the port's `down`.
      port.write(send!, signal).then(
        () => giveUpIn(Math.min(timeout, poll)),
        () => {},
      );
    });
    clearTimeout(timer);
    signal.throwIfAborted();
    if (!heard) liveness.missed(silent);
  }

  sleep(SETTLING, undefined, { signal }).then(
    () => startRounds(poll, signal, ask),
    () => {},
  );
  return {
    heard() {
      liveness.answered();
      answered?.();
    },
    stop: () => stop.abort(),
  };
}
