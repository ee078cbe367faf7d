import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { sinkOptions } from '../../src/sinks/checks.js';
import { sinkWarnings } from '../../src/sinks/warnings.js';
import { Unsendable } from '../../src/sinks/sink.js';
import { asText, expandBody, expandUrl, scopeOf } from '../../src/sinks/template.js';
import { eventNumber } from '../support/store.js';

const http = 'https://example.org/events';
const states = { raised: 'R1\n', cleared: 'R0\n' };

describe("a sink's keys", () => {
  it.each([
    [{}, '', /one of the keys http, mqtt, serial/],
    [{ http, mqtt: 'embedded' }, 'mqtt', /one transport/],
    [{ http, topic: 'a' }, 'topic', /for mqtt sinks/],
    [{ http: 'http://example.org', ca: 'ca.pem' }, 'ca', /begin the URL with https/],
    [{ http, cert: 'me.pem' }, 'cert', /both `cert` and `key`/],
    [{ http: 'example.org' }, 'http', /begins http/],
    [{ http: 'https://{device}.example.org/' }, 'http', /choose the host/],
    [{ http: 'https://example.org{device}' }, 'http', /choose the host/],
    [{ http, headers: { 'A B': 'c' } }, 'headers.A B', /no name/],
    [{ http, headers: { A: 'b\r\nC: d' } }, 'headers.A', /line break/],
    [{ http, headers: { 'Content-Length': 1 } }, 'headers.Content-Length', /itself/],
    [{ http, body: '{"t": {temperature}}' }, 'body', /as a map/],
    [{ http, body: { message: null } }, 'body', /in quotes: "{message}"/],
    [{ http, every: '5m' }, 'every', /readings: true/],
    [{ http, kinds: ['reading'] }, 'kinds', /readings: true/],
    [{ http, resend: '5m' }, 'resend', /add `states`/],
    [{ http, states, body: 'x' }, 'body', /not both/],
    [{ http, states, readings: true }, 'readings', /another sink/],
    [{ http, states, kinds: ['raised'] }, 'kinds', /both raised and cleared/],
    [{ http, after: 'soon' }, 'after', /duration/],
    [{ mqtt: 'embedded', body: 'OFF' }, 'body', /must name its `rules`/],
    [{ serial: 'board', states }, 'states', /must name its `rules`/],
    [{ mqtt: 'embedded', topic: 'lamps/+/set' }, 'topic', /holds no \+/],
    [{ mqtt: 'mqtt://example.org', ca: 'ca.pem' }, 'ca', /needs TLS/],
  ])('%j are refused at "%s"', (sink, path, message) => {
    const issues = sinkOptions.safeParse(sink).error?.issues ?? [];
    expect(issues.map((issue) => [issue.path.join('.'), issue.message])).toEqual([
      [path, expect.stringMatching(message)],
    ]);
  });

  it('draw a warning for a rule that does not exist, and if no sink takes faults', () => {
    const warnings = (sink) => sinkWarnings({ up: sinkOptions.parse(sink) }, ['fridge-warm']);
    expect(warnings({ http })).toEqual([]);
    expect(warnings({ http, rules: ['fridge-*', 'gateway', 'frige-warm'] })).toEqual([
      'sink "up": no rule is named "frige-warm"; did you mean "fridge-warm"?',
    ]);
    expect(warnings({ http, kinds: ['raised'] })).toEqual([expect.stringMatching(/no sink takes faults/)]);
  });
});

describe('a template', () => {
  const scope = (fields, tags) => scopeOf(eventNumber(1, fields), () => tags);
  const text = (body, ...rest) => expandBody(body, scope(...rest), asText).text;
  const hostile = fc.string({ unit: fc.constantFrom(...'./\\?#&=%"{}\n ü', '{id}', '$&', '\ud800') });

  it('sees fields, then values, then tags, and nothing that objects inherit', () => {
    const fields = { device: 'd', values: { kind: 'v', 'lamp.state': true } };
    const body = '{kind} {values.kind} {tags.kind} {lamp.state} {limit} [{constructor}{__proto__}]';
    expect(text(body, fields, { kind: 'fridge', limit: 8 })).toBe('match v fridge true 8 []');
    expect(text({ all: '{values}' }, fields)).toBe('{"all":{"kind":"v","lamp.state":true}}');
  });

  it('leaves JSON without names exactly as it is written', () => {
    expect(text('{ "state": "ON", "level": 1.0 }')).toBe('{ "state": "ON", "level": 1.0 }');
  });

  it('expands once, and into JSON values even if the JSON is written as text', () => {
    const property = fc.property(hostile, (device) => {
      expect(text('<{device}>', { device })).toBe(`<${device}>`);
      for (const body of [{ a: ['x {device}'] }, '{"a": ["x {device}"]}'])
        expect(JSON.parse(text(body, { device }))).toEqual({ a: [`x ${device}`] });
    });
    fc.assert(property, { seed: 5 });
  });

  it("never changes a URL's shape", () => {
    const property = fc.property(hostile, (device) => {
      const expand = () =>
        new URL(expandUrl('https://example.org/a/{device}/b?q={device}', scope({ device })));
      if (['', '.', '..'].includes(device)) return void expect(expand).toThrow(Unsendable);
      const { pathname, searchParams, hash } = expand();
      const sent = Buffer.from(device).toString();
      expect(pathname.split('/').map(decodeURIComponent)).toEqual(['', 'a', sent, 'b']);
      expect([[...searchParams], hash]).toEqual([[['q', sent]], '']);
    });
    fc.assert(property, { seed: 5, numRuns: 300 });
  });
});
