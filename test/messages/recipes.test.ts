/** The guide's recipes, sent to a local server in the place of each service. */
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { alert, startDelivery } from '../support/delivery.js';
import { startUpstream } from '../support/upstream.js';

const guide = readFileSync(new URL('../../docs/guides/phone-alerts.md', import.meta.url), 'utf8');
const blocks = [...guide.replace(/\$\{(\w+)\}/g, '$1').matchAll(/```yaml\n([^]*?)```/g)];
const sinks = Object.assign({}, ...blocks.map(([, text]) => parse(text).sinks));

test.each([
  ['telegram', (body) => JSON.parse(body).text],
  ['slack', (body) => JSON.parse(body).blocks[0].text.text],
  ['sms', (body) => new URLSearchParams(body).get('Body')],
])("the recipe for %s carries a group's text whole", async (name, textIn) => {
  const service = await startUpstream();
  const http = sinks[name].http.replace(/^https:\/\/[^/]+/, service.url);
  const rig = startDelivery({ [name]: { ...sinks[name], http } }, { real: true });
  await rig.emit(
    ...['a&To=b', '"c"'].map((device) => ({ ...alert('raised', device), severity: 'critical' })),
  );
  await rig.answered();
  expect(service.bodies().map(textIn)).toEqual([expect.stringMatching(/Open now:\n.*\(a&To=b\)\n.*\("c"\)/)]);
});
