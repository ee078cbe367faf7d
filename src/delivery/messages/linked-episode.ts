import { localTime, sentenceOf, titleOf } from '../../sinks/messages/wording.js';
import type { Episode, OpenAlerts } from '../open-alerts.js';
import type { AckGrant } from './ack-links.js';

/** All that a link's holder may know. */
export interface LinkedEpisode {
  /** In whose name the link acknowledges. */
  readonly by: string;
  /** Missing if the episode is over and is no longer listed as unacknowledged. */
  readonly episode: Episode | undefined;
  readonly title: string;
  readonly text: string;
}

export function linkedEpisode(
  { sink, episode: id }: AckGrant,
  alerts: OpenAlerts,
  zone: string,
): LinkedEpisode {
  const episode = alerts.withId(id);
  if (!episode) return { by: sink, episode, title: '', text: '' };
  const { raised, acknowledged, cleared } = episode;
  const lines = [
    `${localTime(raised.time, zone)}: ${sentenceOf(raised, zone)}`,
    acknowledged && `${localTime(acknowledged.time, zone)}: ${sentenceOf(acknowledged, zone)}`,
    cleared && `${localTime(cleared, zone)}: it cleared`,
  ];
  return { by: sink, episode, title: titleOf(raised), text: lines.filter(Boolean).join('\n') };
}
