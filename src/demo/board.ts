import { readFileSync } from 'node:fs';
import { FIRMWARE_IMAGE } from '../bringup/firmware-image.js';
import type { PortOpener } from '../transport/serial-port.js';
import { flashImage, SimulatedUno } from './simulated-uno.js';

/** The weather repeats after this long. All times here are the board's, in milliseconds. */
const PERIOD = 24_000;
const CLOUD = { from: 2000, to: 8000, edge: 1000 };
const SUN_HZ = 30_000;
const SHADE = 0.15;
const STEP = 50;
/** On a machine that cannot keep up, the board runs slow, so that the gateway still gets its turns. */
const MOST_STEPS_AT_ONCE = 5;

/** From 0 in full sun to 1 under the cloud. */
function cover(time: number): number {
  const phase = time % PERIOD;
  return Math.max(0, Math.min(1, (phase - CLOUD.from) / CLOUD.edge, (CLOUD.to - phase) / CLOUD.edge));
}

/** A serial port with the real firmware behind it, and a light sensor under passing clouds. */
export function boardUnderClouds(tell: (text: string) => void): PortOpener {
  const flash = flashImage(readFileSync(FIRMWARE_IMAGE, 'ascii'));
  return (device) => {
    const uno = new SimulatedUno(flash);
    let timer: NodeJS.Timeout | undefined;
    let time = 0;

    function step(): Buffer {
      const [wasCloudy, lampWasOn] = [cover(time) > 0.5, uno.output];
      time += STEP;
      uno.shine(SUN_HZ * (1 - (1 - SHADE) * cover(time)) * (1 + Math.sin(time / 700) / 30));
      const sent = uno.run(STEP);
      if (cover(time) > 0.5 !== wasCloudy)
        tell(wasCloudy ? 'the sun is back' : 'a cloud covers the light sensor');
      if (uno.output !== lampWasOn) tell(`the board switches its lamp ${uno.output ? 'on' : 'off'}`);
      return sent;
    }

    return Promise.resolve({
      device,
      read(bytes) {
        let start = performance.now();
        timer = setInterval(() => {
          start = Math.max(start, performance.now() - time - MOST_STEPS_AT_ONCE * STEP);
          for (const until = performance.now() - start; time + STEP <= until;) {
            const sent = step();
            if (sent.length > 0) bytes(sent);
          }
        }, STEP);
      },
      write: (bytes) => Promise.resolve(uno.receive(bytes)),
      probe: () => Promise.resolve(device),
      close: () => Promise.resolve(clearInterval(timer)),
    });
  };
}
