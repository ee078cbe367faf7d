import { execFile } from 'node:child_process';
import type { Log } from '../model/log.js';

/**
 * Under a `Type=notify` unit, says that the gateway is ready and then feeds the watchdog, from the event loop so that
 * a hang is noticed. Node cannot write to a datagram socket of the Unix kind, hence `systemd-notify`.
 */
export function notifySystemd(log: Log): () => void {
  const { NOTIFY_SOCKET, WATCHDOG_USEC } = process.env;
  if (!NOTIFY_SOCKET) return () => {};
  const notify = (state: string) =>
    execFile(
      'systemd-notify',
      [state],
      (error) => error && log.warn({}, `cannot notify systemd: ${error.message}`),
    );
  notify('--ready');
  const interval = Number(WATCHDOG_USEC) / 1000 / 3;
  const timer = interval > 0 ? setInterval(notify, interval, 'WATCHDOG=1') : undefined;
  return () => clearInterval(timer);
}
