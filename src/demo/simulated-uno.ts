import * as avr from 'avr8js';

const CLOCK_HZ = 16_000_000;
const FLASH_BYTES = 32_768;
const SLEEP = 0x9588;
const SENSOR_PIN = 5;
const OUTPUT_PIN = 7;
const UCSR0A = 0xc0;
const RECEIVE_COMPLETE = 0x80;

/** Flash memory with an Intel HEX file's data records written into it. */
export function flashImage(hex: string): Uint8Array {
  const flash = new Uint8Array(FLASH_BYTES).fill(0xff);
  for (const line of hex.split('\n')) {
    const record = Buffer.from(line.trim().slice(1), 'hex');
    if (record[3] === 0) flash.set(record.subarray(4, 4 + record.readUInt8(0)), record.readUInt16BE(1));
  }
  return flash;
}

/** An Arduino Uno in avr8js, with a square wave on pin 5. Its time passes only in `run`. */
export class SimulatedUno {
  readonly #flash: Uint16Array;
  readonly #eeprom = new avr.EEPROMMemoryBackend(1024);
  readonly #toReceive: number[] = [];
  #sent: number[] = [];
  #chip!: { cpu: avr.CPU; pins: avr.AVRIOPort; usart: avr.AVRUSART };
  #hertz = 0;
  #level = false;
  #nextEdge = 0;
  #watchdogFired = false;

  constructor(flash: Uint8Array) {
    this.#flash = new Uint16Array(flash.buffer);
    this.reset();
  }

  /** The CPU, which each reset replaces. */
  get cpu(): avr.CPU {
    return this.#chip.cpu;
  }

  get output(): boolean {
    return this.#chip.pins.pinState(OUTPUT_PIN) === avr.PinState.High;
  }

  /** Sets the frequency that the light sensor puts out; 0 is a broken wire. */
  shine(hertz: number): void {
    if (hertz === this.#hertz) return;
    this.#hertz = hertz;
    this.#startWave();
  }

  receive(bytes: Uint8Array | string): void {
    this.#toReceive.push(...Buffer.from(bytes));
  }

  /** avr8js would keep its peripherals' state through a reset, so the whole chip is built again. */
  reset(): void {
    const cpu = new avr.CPU(this.#flash, 2048);
    new avr.AVRIOPort(cpu, avr.portBConfig);
    const pins = new avr.AVRIOPort(cpu, avr.portDConfig);
    new avr.AVRTimer(cpu, avr.timer0Config);
    new avr.AVRTimer(cpu, avr.timer1Config);
    new avr.AVRADC(cpu, avr.adcConfig);
    new avr.AVREEPROM(cpu, this.#eeprom);
    new avr.AVRWatchdog(cpu, avr.watchdogConfig, new avr.AVRClock(cpu, CLOCK_HZ));
    const usart = new avr.AVRUSART(cpu, avr.usart0Config, CLOCK_HZ);
    usart.onByteTransmit = (byte) => this.#sent.push(byte);
    cpu.reset = () => (this.#watchdogFired = true);
    this.#chip = { cpu, pins, usart };
    this.#watchdogFired = this.#level = false;
    this.#startWave();
  }

  /** Runs for that much of the board's time, and gives what it sent. */
  run(milliseconds: number): Buffer {
    for (let left = (milliseconds * CLOCK_HZ) / 1000; left > 0;) {
      const { cpu } = this;
      const start = cpu.cycles;
      this.#runUntil(start + left);
      left -= cpu.cycles - start;
      if (this.#watchdogFired) this.reset();
    }
    const sent = Buffer.from(this.#sent);
    this.#sent = [];
    return sent;
  }

  #runUntil(end: number): void {
    const { cpu, usart } = this.#chip;
    const { avrInstruction } = avr;
    while (cpu.cycles < end && !this.#watchdogFired) {
      if (this.#toReceive.length > 0 && !(cpu.data[UCSR0A]! & RECEIVE_COMPLETE)) {
        if (usart.writeByte(this.#toReceive[0]!)) this.#toReceive.shift();
      }
      const asleep = cpu.progMem[cpu.pc] === SLEEP;
      avrInstruction(cpu);
      if (asleep) this.#sleep(end);
      else cpu.tick();
    }
  }

  /** avr8js takes SLEEP for a no-op. Leaping from event to event until an interrupt comes is many times faster. */
  #sleep(end: number): void {
    const { cpu } = this;
    const queue = cpu as unknown as { nextClockEvent: { cycles: number } | null };
    for (const at = cpu.pc; cpu.pc === at && cpu.cycles < end && !this.#watchdogFired;) {
      cpu.cycles = Math.max(cpu.cycles, Math.min(end, queue.nextClockEvent?.cycles ?? end));
      cpu.tick();
    }
  }

  #startWave(): void {
    const { cpu } = this;
    cpu.clearClockEvent(this.#edge);
    this.#nextEdge = cpu.cycles;
    if (this.#hertz > 0) this.#planEdge();
  }

  #planEdge(): void {
    this.#nextEdge += CLOCK_HZ / 2 / this.#hertz;
    this.cpu.addClockEvent(this.#edge, Math.round(this.#nextEdge - this.cpu.cycles));
  }

  readonly #edge = (): void => {
    this.#chip.pins.setPin(SENSOR_PIN, (this.#level = !this.#level));
    this.#planEdge();
  };
}
