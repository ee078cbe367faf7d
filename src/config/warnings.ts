import { accessSync, constants, existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { slipFor } from '../alerts/advice.js';
import type { CompiledAlert } from '../alerts/compile.js';
import { tagClashes } from '../alerts/waiting.js';
import type { DeclaredDevice } from '../engine/contract.js';
import { globMatcher, isPattern } from '../model/glob.js';
import { located } from '../model/problem.js';
import { normaliseName } from '../model/reading.js';
import { deviceTest } from '../sinks/selection.js';
import { sinkWarnings } from '../sinks/warnings.js';
import { namesIn } from '../sinks/template.js';
import { FILE_KEYS } from '../transport/options.js';
import { dutyGaps } from './checks/duty-gaps.js';
import type { Config } from './config.js';
import { tagsByPattern } from './device-patterns.js';
import { unreadable } from './text-file.js';
import type { YamlFile } from './yaml-file.js';

const EVENT_FIELDS =
  'time gateway rule kind device values value message severity property unit reason text title links'.split(
    ' ',
  );

/** Warns of settings that are valid, but probably not meant. */
export function configWarnings(
  config: Config,
  yaml: YamlFile,
  ruleNames: readonly string[],
  alerts: readonly CompiledAlert[],
  devices: readonly DeclaredDevice[],
): string[] {
  const properties = declaredProperties(config);
  return [
    ...unusedParts(config, yaml),
    ...unreadableFiles(config, yaml),
    ...fleetWarnings(config, yaml),
    ...alerts.flatMap((alert) => tagClashes(alert, devices, properties)),
    ...templateWarnings(config, yaml, alerts, devices),
    ...deviceWarnings(config, yaml, devices),
    ...dutyGaps(config, alerts, devices),
    ...sinkWarnings(config.sinks, ruleNames),
  ];
}

function* unusedParts({ file, rules, sources, server }: Config, yaml: YamlFile): Generator<string> {
  if (rules.length === 0 && existsSync(join(dirname(file), 'rules')))
    yield 'the folder "rules" is not read; add `rules: [rules]`';
  for (const [name, { http }] of Object.entries(sources))
    if (http === true && !server)
      yield located(
        `source "${name}" takes POSTs, but \`server: false\` opens no port`,
        yaml.keyAt(['sources', name]),
      );
}

function* fleetWarnings({ gateway, sinks, fleet: isWorker }: Config, yaml: YamlFile): Generator<string> {
  for (const [name, { fleet, readings }] of isWorker ? [] : Object.entries(sinks)) {
    if (fleet === undefined) continue;
    const about = (text: string) => located(`sink "${name}": ${text}`, yaml.keyAt(['sinks', name]));
    if (!readings) yield about("without `readings: true` the fleet's rules see nothing of this gateway");
    if (gateway === 'local') yield about('a fleet tells gateways apart by their names; set `gateway:`');
  }
}

/** Warns of mistyped names in templates. Such a name is sent as nothing, or has the event set aside. */
function* templateWarnings(
  { sinks }: Config,
  yaml: YamlFile,
  alerts: readonly CompiledAlert[],
  devices: readonly DeclaredDevice[],
): Generator<string> {
  const known = new Set([
    ...EVENT_FIELDS,
    ...alerts.flatMap(({ definition }) => definition.names.map(({ key }) => key)),
    ...devices.flatMap(({ tags }) => Object.keys(tags)),
  ]);
  for (const [sink, options] of Object.entries(sinks))
    for (const key of ['http', 'topic', 'subject', 'body', 'states'] as const)
      for (const name of new Set(namesIn(options[key]))) {
        const meant = slipFor(name, known);
        if (meant)
          yield located(
            `sink "${sink}": no alert's event has {${name}}${meant}`,
            yaml.keyAt(['sinks', sink, key]),
          );
      }
}

/** Warns of a sink's `devices` that looks mistyped, since that sink would be sent nothing. */
function* deviceWarnings(
  { sinks, gateway }: Config,
  yaml: YamlFile,
  listed: readonly DeclaredDevice[],
): Generator<string> {
  const names = listed.map(({ name }) => name);
  for (const [sink, options] of Object.entries(sinks)) {
    const { devices = [] } = options;
    const about = (text: string) =>
      located(`sink "${sink}": ${text}`, yaml.keyAt(['sinks', sink, 'devices']));
    if (typeof devices === 'string' || Array.isArray(devices)) {
      for (const name of [devices].flat()) {
        // A listed name may itself be a pattern. One with a `/` may be about another gateway's devices.
        const fits = (other: string) => globMatcher([name])(other) || globMatcher([other])(name);
        if (isPattern(name) && !name.includes('/') && names.length > 0 && !names.some(fits))
          yield about(`no listed device matches "${name}"`);
        const meant = isPattern(name) ? '' : slipFor(name, names);
        if (meant) yield about(`no listed device is named "${name}"${meant}`);
      }
    } else if (!('gateway' in devices)) {
      const fits = deviceTest(options, tagsByPattern(listed));
      if (!names.some((device) => fits({ gateway, device }))) yield about('no listed device has these tags');
    }
  }
}

/** These are only warnings: a file may be readable only to the daemon's user, and is tried again at each connection. */
function* unreadableFiles(config: Config, yaml: YamlFile): Generator<string> {
  for (const section of ['sources', 'sinks'] as const)
    for (const [name, options] of Object.entries<Partial<Record<(typeof FILE_KEYS)[number], string>>>(
      config[section],
    ))
      for (const key of FILE_KEYS) {
        const path = options[key];
        try {
          if (path !== undefined) accessSync(path, constants.R_OK);
        } catch (error) {
          yield unreadable(path!, error, yaml.valueAt([section, name, key])).message;
        }
      }
}

/** The properties that the configuration itself shows each declared device to have. */
function declaredProperties({ sources, devices }: Config): { device: string; property: string }[] {
  const ofSources = Object.values(sources).flatMap(({ properties = {}, columns = [] }) => [
    ...Object.keys(properties),
    ...columns,
  ]);
  return Object.entries(devices).flatMap(([device, { properties = {} }]) =>
    [...ofSources, ...Object.keys(properties)].map((written) => ({
      device,
      property: normaliseName(written),
    })),
  );
}
