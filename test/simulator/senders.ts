/** The three ways in: a broker at QoS 1, devices that POST with an `Idempotency-Key`, and a serial board. */
import { DOORS, FRIDGES } from './site.js';

const PACKET_IDS = 65_535;

export class Senders {
  #world;
  #account;
  #machine;
  /** The broker's session: what it holds until it is acknowledged, oldest first. */
  #session = new Set();
  #posts = new Set();
  /** Acknowledgements on any other connection go nowhere. */
  #connection;

  constructor(world, account, machine) {
    this.#world = world;
    this.#account = account;
    this.#machine = machine;
    machine.watchers.push({
      started: () => this.#connectWithin(2000),
      ended: () => (this.#connection = undefined),
    });
  }

  get unacknowledged() {
    return this.#session.size + this.#posts.size;
  }

  /** One message from any device. Each reading has a value that no other has, by which it is known later. */
  speak() {
    const { random } = this.#world;
    const unique = (most) => random.between(0, most) + this.#account.inputs.size / 4096;
    const choice = random.next();
    if (choice < 0.4) this.#publish(`${random.pick(FRIDGES)}/temperature`, unique(10));
    else if (choice < 0.5) this.#publish('button/action', unique(2));
    else if (choice < 0.53) this.#publish('fridge1/temperature', undefined, '{"broken":');
    else if (choice < 0.75) this.#post(random.pick(DOORS.slice(0, -1)), unique(90));
    else this.#print(unique(100));
  }

  dropBroker() {
    if (!this.#connection) return;
    this.#connection = undefined;
    this.#world.note('broker lost');
    this.#machine.use((gateway) => gateway.setSourceUp('site', false, 'connection lost'));
    this.#connectWithin(this.#world.random.pick([100, 40_000]));
  }

  #input(source, value, text, more) {
    const payload = Buffer.from(text);
    const input = { source, value, text, payload, stored: 0, madeAt: this.#world.now, ...more };
    this.#account.inputs.set(payload, input);
    return input;
  }

  #connectWithin(most) {
    const { gateway } = this.#machine;
    this.#world.after(this.#world.random.pick([0, this.#world.random.between(0, most)]), () => {
      if (!gateway || this.#machine.gateway !== gateway) return;
      this.#connection = {};
      this.#machine.use(() => gateway.setSourceUp('site', true));
      for (const input of [...this.#session]) this.#deliver(input);
    });
  }

  #publish(topic, value, text = String(value)) {
    const packetId = (this.#account.inputs.size % PACKET_IDS) + 1;
    const input = this.#input('site', value, text, { topic, packetId, dup: false });
    this.#session.add(input);
    this.#deliver(input);
  }

  #deliver(input) {
    const connection = this.#connection;
    if (!connection || !this.#machine.gateway) return;
    const { topic, payload, packetId, text, dup } = input;
    input.dup = true;
    const acknowledge = () => {
      this.#account.acknowledged(input);
      if (this.#connection !== connection) return;
      // A PUBACK is lost only with its connection.
      if (!this.#world.mishap(0.02)) return void this.#session.delete(input);
      this.#connection = {};
      this.#world.after(0, () => this.dropBroker());
    };
    const identity = `${packetId} ${topic} ${text}`;
    this.#hand(input, { topic, payload, identity, redelivered: dup, acknowledge });
  }

  #post(device, value) {
    const input = this.#input('doors', value, `{"angle":${value}}`, { device });
    const identity = `key ${this.#account.inputs.size}`;
    const acknowledge = () => {
      this.#account.acknowledged(input);
      if (!this.#world.mishap(0.15)) this.#posts.delete(input);
    };
    const send = () => {
      if (!this.#posts.has(input)) return;
      this.#world.after(this.#world.random.between(1000, 20_000), send);
      this.#hand(input, { device, payload: input.payload, identity, redelivered: true, acknowledge });
      this.#machine.use((gateway) => gateway.commitSoon());
    };
    this.#posts.add(input);
    send();
  }

  #hand(input, message) {
    this.#machine.use((gateway) => {
      const { reason } = gateway.message(input.source, message);
      this.#world.note(reason === 'redelivered' ? 'repeat dropped' : 'message', input.text);
    });
  }

  #print(value) {
    const { payload, text } = this.#input('board', value, `light:${value}\n`);
    this.#machine.use((gateway) => {
      this.#world.note('line', text.trim());
      gateway.bytes('board', payload);
    });
  }
}
