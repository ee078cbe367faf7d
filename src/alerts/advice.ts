/** What is allowed in an alert, and is probably a slip. */
import { located } from '../model/problem.js';
import { normaliseName } from '../model/reading.js';
import { didYouMean } from '../model/suggestion.js';
import { MANY_GATEWAYS } from '../rdf/namespaces.js';
import type { Definition, Site, WrittenAlert } from './definition.js';

function aboutDevices({ options: { devices }, perDevice, tags }: Definition, site: Site): string[] {
  if (devices === undefined) return [];
  if (!perDevice) return ['"devices" has no effect, since the alert names nothing of its own device'];
  if (typeof devices === 'string' || Array.isArray(devices)) return [];
  return Object.entries(devices).flatMap(([written, value]) => {
    const tag = normaliseName(written);
    if (tag === 'gateway' && site.gateway === MANY_GATEWAYS) return [];
    if (!tags.has(tag)) return [`no device has a tag ${JSON.stringify(written)}${didYouMean(written, tags)}`];
    const values = site.devices.flatMap((device) =>
      Object.hasOwn(device.tags, tag) ? [String(device.tags[tag])] : [],
    );
    if (values.includes(String(value))) return [];
    return [`no device has ${written}: ${JSON.stringify(value)}${didYouMean(String(value), values)}`];
  });
}

/** `cold-room.temperature` is a subtraction. */
function aboutHyphens(text: string, site: Site): string[] {
  return site.devices
    .filter(({ name }) => name.includes('-') && text.includes(`${name}.`))
    .map(({ name }) => `${name} reads as a subtraction; write \`${name}\` in backticks`);
}

/** Located warnings. */
export function adviceOn(alert: Definition, written: WrittenAlert, site: Site): string[] {
  const about = (key: string, remarks: string[]) =>
    remarks.map((remark) => located(`alert ${JSON.stringify(alert.name)}: ${remark}`, written.locate([key])));
  return [
    ...about('devices', aboutDevices(alert, site)),
    ...about('when', aboutHyphens(alert.options.when ?? '', site)),
    ...about('clear', aboutHyphens(alert.options.clear ?? '', site)),
  ];
}
