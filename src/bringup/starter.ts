// Writes the starter configuration of `retegate init`. Its comments are the first instructions that a user reads.
import { terminalText } from '../model/terminal-text.js';
import { W1_PROBES } from '../transport/files/pattern.js';
import type { Probe } from './probes.js';
import type { SurveyedPort, DetectedDevice } from './survey.js';

/** Properties that get no first alert: counters, coordinates, and the last five, which are words of the alert language. */
const UNSUITED =
  /^(?:id|seq|sequence|count|counter|index|uptime|tariff|energy_(?:im|ex)port\w*|latitude|longitude|course|and|or|not|true|false)$/;

const quoted = (text: string) => JSON.stringify(text).replaceAll('${', '$$${');
const comment = (text: string) => `# ${terminalText(text.slice(0, 200))}`;
const round = (value: number) => Number(value.toPrecision(3));

/** The text of the configuration. If `wanted`, the ports become sources even where no device was detected. */
export function starterConfig(
  ports: readonly SurveyedPort[],
  wanted: boolean,
  probes: readonly Probe[] = [],
): string {
  const named = ports.map((port, index) => ({
    port,
    name: index === 0 ? 'board' : `board${index + 1}`,
  }));
  const working = named.flatMap(({ port, name }) => ('problem' in port ? [] : [{ port, name }]));
  const hasPort = working.length > 0 || probes.length > 0 || (wanted && ports.length > 0);
  const alert = working.map(({ port, name }) => firstAlert(name, port)).find(Boolean) ?? EXAMPLE_ALERT;
  const sources = [
    ...named.flatMap(({ name, port }) => source(name, port, wanted)),
    ...(probes.length > 0 ? PROBE_SOURCE : []),
    ...(hasPort ? [] : WEB_SOURCE),
  ];
  return `# retegate's configuration. After an edit, \`retegate check\` finds mistakes and \`retegate reload\` applies it.

# A name for this gateway, which its events carry. Choose it before the first run: it is part of the stored state.
# gateway: greenhouse-1

sources:
${sources.map((line) => `  ${line}`).join('\n')}

  # Devices that publish to an MQTT broker. With \`mqtt: embedded\` the gateway is the broker.
  # site:
  #   mqtt: mqtt://localhost
  #   topics: ["site/{device}/{property}"]
${probeNames(probes)}
alerts:
${alert.map((line) => `  ${line}`).join('\n')}

  # Raised for any device that has given no reading for this long.
  gone-quiet:
    missing: 10m

# \`retegate tail -f\` shows the events. A sink sends them on, and holds them while the network is down.
# sinks:
#   phone:
#     ntfy: https://ntfy.example.org/my-topic
`;
}

const PROBE_SOURCE = [
  '# The thermometers on the 1-Wire bus.',
  'probes:',
  `  file: ${quoted(W1_PROBES)}`,
  '  format: w1',
  '  poll: 10s',
];

function probeNames(probes: readonly Probe[]): string {
  if (probes.length === 0) return '';
  const lines = probes.map(
    ({ id, says }, index) => `  probe${index + 1}: { aliases: ${quoted(id)} } ${comment(says)}\n`,
  );
  return `\n# Name each probe for its place. To tell which is which, warm one in your hand and watch \`retegate status\`.\ndevices:\n${lines.join('')}`;
}

const WEB_SOURCE = [
  '# Takes readings by HTTP. Try: curl -d temperature=31 http://127.0.0.1:8735/sources/web/kitchen',
  'web:',
  '  http: true',
];

function source(name: string, port: SurveyedPort, wanted: boolean): string[] {
  const lines = [`${name}:`, `  serial: ${quoted(port.path)}`];
  if ('problem' in port) {
    lines.push('  baud: 115200');
    return [comment(`Not understood: ${port.problem}`), ...(wanted ? lines : lines.map(comment))];
  }
  lines.push(`  baud: ${port.baud}`, `  format: ${port.format}`);
  const unnamed = Object.keys(port.values).filter((property) => /^value(?:_\d+)?$/.test(property));
  if (port.firmware) {
    lines.push(
      "  # Sensors differ by about 20 %. To calibrate, scale by (a meter's reading) / (this one's):",
    );
    lines.push('  # properties: { irradiance: { scale: 1.0 } }');
  } else if (
    unnamed.length > 0 &&
    unnamed.length === Object.keys(port.values).length &&
    !/\p{L}{4}/u.test(port.example)
  ) {
    lines.push(
      '  # Its values have no labels. Name them here, and in the alert below.',
      `  columns: [${unnamed.join(', ')}]`,
    );
  }
  return [comment(`It sent: ${port.example}`), ...lines];
}

const EXAMPLE_ALERT = [
  '# An example: raised above 30, and cleared below 28. `for: 15m` would make it wait.',
  'too-warm:',
  '  when: temperature > 30',
  '  clear: temperature < 28',
  '  message: "{device} is at {temperature} °C"',
];

/** An alert that is quiet at what was heard, and that a hand on the sensor can raise. */
function firstAlert(source: string, { firmware, values }: DetectedDevice): string[] | undefined {
  if (firmware) {
    const now = typeof values.irradiance === 'number' && values.irradiance > 0 ? values.irradiance : 10;
    return [
      '# Cover the sensor for five seconds to raise it.',
      'too-dark:',
      `  devices: ${source}`,
      `  when: irradiance < ${round(now / 2)}`,
      '  for: 5s',
      `  clear: irradiance > ${round(now * 0.6)}`,
      '  message: "{device} has {round(irradiance, 2)} µW/cm² of light"',
    ];
  }
  const [name, now] =
    Object.entries(values).find(
      (entry): entry is [string, number] =>
        typeof entry[1] === 'number' && /^[a-z]\w*$/.test(entry[0]) && !UNSUITED.test(entry[0]),
    ) ?? [];
  if (name === undefined || now === undefined) return undefined;
  const margin = Math.abs(now) / 5 || 1;
  return [
    `# ${name} was ${now}. Put the limit that matters to you here.`,
    `${name.replaceAll('_', '-')}-high:`,
    `  when: ${name} > ${round(now + margin)}`,
    '  for: 5s',
    `  clear: ${name} < ${round(now + margin / 2)}`,
    `  message: "{device} has ${name} {${name}}"`,
  ];
}
