import { alertKey, type Episode, type EpisodeChoice } from './open-alerts.js';
import { GATEWAY_RULE } from '../model/derived-event.js';

/** What `retegate ack` asks for. */
export interface Acknowledgement extends EpisodeChoice {
  readonly by?: string | undefined;
  readonly note?: string | undefined;
}

/** The fields of the events that acknowledge these episodes: one for each alert and device that has any to acknowledge. */
export function acknowledgementsOf(episodes: readonly Episode[], { episode, by, note }: Acknowledgement) {
  const waiting = episodes.filter(({ acknowledged }) => !acknowledged);
  const alerts = new Map(waiting.map(({ raised }) => [alertKey(raised), raised]));
  // The event has its alert's `gateway`, which at a collector is another than its own.
  return Array.from(alerts.values(), ({ gateway, rule, device, severity, reason }) => {
    const words = [
      `${rule === GATEWAY_RULE ? `${reason} notice` : rule} acknowledged`,
      device !== undefined && ` for ${device}`,
      by && ` by ${by}`,
      note && `: ${note}`,
    ];
    const message = words.filter(Boolean).join('');
    return {
      gateway,
      rule,
      kind: 'acknowledged',
      device,
      severity,
      reason,
      episode,
      by,
      note,
      message,
    } as const;
  });
}
