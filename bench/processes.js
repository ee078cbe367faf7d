// What Linux says of other processes.
import { readFileSync } from 'node:fs';

const TICKS_IN_A_SECOND = 100;

/** The sum of two neighbouring fields of /proc/PID/stat, counted from 1 as in proc(5). */
function seconds(pid, field) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8')
    .replace(/^.*\) /s, '')
    .split(' ');
  return (Number(fields[field - 3]) + Number(fields[field - 2])) / TICKS_IN_A_SECOND;
}

/** User and system seconds, on all threads. */
export const cpuOfProcess = (pid) => seconds(pid, 14);
export const cpuOfEndedChildren = () => seconds('self', 16);

/** In MB, now and at its highest. */
export function memoryOf(pid) {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  const megabytes = (name) => (Number(status.match(`${name}:\\s*(\\d+)`)[1]) * 1024) / 1e6;
  return { rss: megabytes('VmRSS'), peak: megabytes('VmHWM') };
}
