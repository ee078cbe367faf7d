import { readlinkSync } from 'node:fs';

const ZONE_FILE =
  /\/zoneinfo\/(?:Etc\/(UTC)|((?:Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific)\/[\w/-]+))$/;

/** The IANA name of the system's time zone. */
export function systemZone(): string {
  return linkedZone() ?? zoneByIntl();
}

/** Reads the zone from /etc/localtime, as Intl would, because Intl's first use maps 7 MB of tables. */
function linkedZone(): string | undefined {
  if (process.env.TZ !== undefined) return undefined;
  try {
    const [, utc, place] = ZONE_FILE.exec(readlinkSync('/etc/localtime')) ?? [];
    return utc ?? place;
  } catch {
    return undefined;
  }
}

function zoneByIntl(): string {
  const zone = new Intl.DateTimeFormat().resolvedOptions().timeZone as string | undefined;
  return zone === undefined || zone === 'Etc/Unknown' ? 'UTC' : zone;
}
