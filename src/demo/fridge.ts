import { MqttLink } from '../transport/mqtt-link.js';

/** In seconds: it is silent from `from` to `to` of every `period`. */
const SILENCE = { from: 4, to: 13, period: 24 };

/** An MQTT thermometer with a loose battery. */
export function startFridge(broker: string, tell: (text: string) => void): { stop(): Promise<void> } {
  let second = 0;
  let timer: NodeJS.Timeout | undefined;

  function tick(): void {
    const phase = second++ % SILENCE.period;
    if (phase === SILENCE.from) tell("the fridge's thermometer loses power");
    if (phase === SILENCE.to) tell("the fridge's thermometer is back");
    if (phase >= SILENCE.from && phase < SILENCE.to) return;
    // A reading that cannot be sent is lost, as a real one would be.
    link.publish('site/fridge/temperature', (4 + Math.sin(second / 5)).toFixed(1)).catch(() => undefined);
  }

  const link = new MqttLink({ mqtt: broker, version: '3.1.1' }, 'fridge', {
    connected() {
      if (timer) return;
      timer = setInterval(tick, 1000);
      tick();
    },
  });
  return {
    stop() {
      clearInterval(timer);
      return link.close();
    },
  };
}
