import { DEFAULT_BAUD } from './addresses.js';
import type { SerialSettings } from './options.js';
import { RETRY_DELAY, type Outage } from './outage.js';
import { serialOutage } from './serial-faults.js';
import type { Port, PortOpener } from './serial-port.js';

/** A source or sink that uses a line. None of its methods is called from within `attach`. */
export interface SerialUser {
  /** The port has opened, or was open when this user came. Opening resets most Arduinos. */
  opened?(): void;
  bytes?(chunk: Buffer): void;
  /** The port has closed or does not open. Called again only when the cause changes. */
  down?(outage: Outage): void;
}

/** An open port is probed this often, since no event tells of some ways of losing it, or of its name moving to another port. */
const PROBE_INTERVAL = 500;
/** How long a write waits for a board to boot. Opening a port resets an Arduino, whose bootloader discards what it is sent. */
const BOOT_TIME = 3000;

/** A serial port that stays open for as long as it has users, whatever happens to the device. */
export class SerialLine {
  readonly #users = new Map<SerialUser, SerialSettings>();
  readonly #failWrites = new Set<(error: Error) => void>();
  readonly #openPort: PortOpener;
  #open: { port: Port; settings: string; booted: Promise<void> } | undefined;
  #outage: Outage | undefined;
  #lent = false;
  #timer: NodeJS.Timeout | undefined;
  /** Opening and closing take turns, so that the port's lock is free before it is asked for again. */
  #turn: Promise<void> = Promise.resolve();

  constructor(
    readonly path: string,
    openPort: PortOpener,
  ) {
    this.#openPort = openPort;
  }

  /** What `path` resolved to, while the port is open. */
  get device(): string | undefined {
    return this.#open?.port.device;
  }

  get isOpen(): boolean {
    return this.#open !== undefined;
  }

  get inUse(): boolean {
    return this.#users.size > 0;
  }

  attach(user: SerialUser, settings: SerialSettings): void {
    this.#inTurn(() => {
      this.#users.set(user, settings);
      if (this.#open?.settings === JSON.stringify(this.#portOptions())) user.opened?.();
      else if (this.#outage) user.down?.(this.#outage);
    });
    this.#inTurn(() => this.#check());
  }

  async detach(user: SerialUser): Promise<void> {
    this.#inTurn(() => void this.#users.delete(user));
    await this.#checked();
  }

  /**
   * Resolves once the system has the bytes, and rejects if the port is or goes down. With `afterBoot`, a board
   * that has said nothing since the port opened is first given time to start. Nothing is written after `signal`.
   */
  write(
    bytes: Uint8Array | string,
    { afterBoot, signal }: { afterBoot?: boolean; signal?: AbortSignal } = {},
  ): Promise<void> {
    const open = this.#open;
    if (!open) return Promise.reject(new Error(this.#outage?.cause ?? `${this.path} is not open yet`));
    return new Promise((resolve, reject) => {
      this.#failWrites.add(reject);
      (afterBoot ? open.booted : Promise.resolve())
        .then(() => signal?.throwIfAborted())
        .then(() => (this.#open === open ? open.port.write(bytes) : undefined))
        .finally(() => this.#failWrites.delete(reject))
        .then(resolve, reject);
    });
  }

  /** Closes the port and opens it again, which resets a board that hangs. */
  reopen(why: Outage): void {
    this.#inTurn(() => this.#close(why));
  }

  /** Keeps the port closed, so that another program can have it, or opens it again. */
  async setLent(lent: boolean): Promise<void> {
    this.#lent = lent;
    await this.#checked();
  }

  #inTurn(step: () => void | Promise<void>): void {
    this.#turn = this.#turn.then(step);
  }

  #checked(): Promise<void> {
    this.#inTurn(() => this.#check());
    return this.#turn;
  }

  /** The settings to open the port with. Those of a user that reads win over those of one that only writes. */
  #portOptions() {
    const users = [...this.#users];
    const settings = (users.findLast(([user]) => user.bytes !== undefined) ?? users.at(-1))?.[1];
    return {
      baudRate: settings?.baud ?? DEFAULT_BAUD,
      parity: settings?.parity ?? 'none',
      dataBits: settings?.data_bits ?? 8,
      stopBits: settings?.stop_bits ?? 1,
    };
  }

  /** Opens, closes or probes the port, as its users now need, and schedules the next check. */
  async #check(): Promise<void> {
    clearTimeout(this.#timer);
    if (!this.inUse) {
      await this.#close(undefined);
      this.#outage = undefined;
      return;
    }
    if (this.#lent) return this.#close({ cause: `${this.path} is lent to \`retegate flash\`` });
    if (this.#open && this.#open.settings !== JSON.stringify(this.#portOptions()))
      await this.#close(undefined);
    if (this.#open) await this.#probe(this.#open.port);
    else await this.#tryOpen();
    this.#timer = setTimeout(() => void this.#checked(), this.#open ? PROBE_INTERVAL : RETRY_DELAY);
  }

  async #probe(port: Port): Promise<void> {
    const device = await port.probe();
    if (device === undefined) await this.#close(this.#unplugged());
    else if (device !== port.device) await this.#close({ cause: `${this.path} now names ${device}` });
  }

  async #tryOpen(): Promise<void> {
    const options = this.#portOptions();
    let port: Port;
    try {
      port = await this.#openPort(this.path, options);
    } catch (error) {
      return this.#report(serialOutage(error, this.path));
    }
    let heard: () => void;
    const booted = new Promise<void>((resolve) => {
      heard = resolve;
      // A pty has no reset line.
      if (port.device.startsWith('/dev/pts/')) resolve();
      else setTimeout(resolve, BOOT_TIME).unref();
    });
    this.#open = { port, settings: JSON.stringify(options), booted };
    this.#outage = undefined;
    for (const user of this.#users.keys()) user.opened?.();
    port.read(
      (chunk) => {
        heard();
        if (this.#open?.port === port) for (const user of this.#users.keys()) user.bytes?.(chunk);
      },
      () => this.#inTurn(() => (this.#open?.port === port ? this.#close(this.#unplugged()) : undefined)),
    );
  }

  async #close(why: Outage | undefined): Promise<void> {
    const port = this.#open?.port;
    this.#open = undefined;
    for (const fail of this.#failWrites) fail(new Error(why?.cause ?? `${this.path} was closed`));
    this.#failWrites.clear();
    if (why) this.#report(why);
    await port?.close();
  }

  #unplugged(): Outage {
    return { cause: `${this.path} was unplugged`, remedy: 'check the cable and the power supply' };
  }

  #report(outage: Outage): void {
    if (outage.cause === this.#outage?.cause) return;
    this.#outage = outage;
    for (const user of this.#users.keys()) user.down?.(outage);
  }
}
