import { terminalText } from '../model/terminal-text.js';
import { FirstAttempt } from './first-attempt.js';
import type { SinkOptions } from './options.js';
import { payloadOf } from './payload.js';
import type { Sink, SinkContext } from './sink.js';
import { asSerialText } from './template.js';

export function openSerialSink(target: string, options: SinkOptions, context: SinkContext): Sink {
  const firstAttempt = new FirstAttempt();
  const port = context.transports.serial(target, options, {
    opened() {
      firstAttempt.ended();
      context.connected();
    },
    down: () => firstAttempt.ended(),
  });

  return {
    batches: false,
    async send(events, signal) {
      const { text, json } = payloadOf(events[0]!, options, context.tags, asSerialText);
      await firstAttempt.wait(signal);
      await port.write(json ? asLine(text) : text, signal);
    },
    close: () => port.close(),
  };
}

/** JSON leaves some control characters as they are, and a board that reads it needs to see where it ends. */
function asLine(json: string): string {
  const line = json.trimEnd();
  return terminalText(JSON.stringify(JSON.parse(line))) + (json.slice(line.length) || '\n');
}
