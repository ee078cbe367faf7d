/** Where the system's own gateway keeps its files. systemd/retegate.service names the same places. */
export const SERVICE = {
  folder: '/etc/retegate',
  environment: '/etc/retegate/environment',
  /** The daemon gets this as $STATE_DIRECTORY, which a user's shell does not have. */
  state: '/var/lib/retegate',
} as const;
