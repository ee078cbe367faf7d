import { describe, expect, test } from 'vitest';
import { sinkOptions } from '../../src/sinks/checks.js';
import { startMailServer } from '../messages/receivers.js';
import { startDaemon } from '../support/daemon.js';
import { alert, startDelivery } from '../support/delivery.js';
import { hasProgram } from '../support/programs.js';
import { commit, DAY, openStore } from '../support/store.js';
import { HOUR, iso, MINUTE } from './site.js';

const SINK = { smtp: 'smtp://127.0.0.1', from: 'a@example.org', to: 'b@example.org' };

/** It begins at noon on Tuesday 10 March 2026. A report's text is its period. */
function reporting(report, sink = SINK, options = {}) {
  const rig = startDelivery({ mail: { ...sink, report } }, options);
  rig.makeReport = async (_, { from, until }) => ({
    text: [from, until].map((time) => iso(time).slice(5, 10)).join(' '),
    attachments: [{ filename: 'report.csv', content: 'spam' }],
  });
  return Object.assign(rig, { reports: (name = 'mail') => rig.sent(name).map(({ message }) => message) });
}

describe('a sink with `report`', () => {
  test.each([
    ['daily', 1, '03-10 03-11'],
    ['weekly', 6, '03-09 03-16'],
    ['monthly', 22, '03-01 04-01'],
  ])(
    'sends the %s report when its period ends, and not again after a restart',
    async (report, days, period) => {
      const rig = reporting(report);
      await rig.pass(days * DAY - 12 * HOUR - MINUTE);
      expect(rig.reports()).toEqual([]);
      await rig.pass(2 * MINUTE);
      await rig.restart();
      await rig.pass(HOUR);
      expect(rig.reports()).toEqual([period]);
    },
  );

  test('sends each report that fell due while the gateway was off', async () => {
    const rig = reporting('daily');
    await rig.restart({ after: 3 * DAY, reboot: true });
    await rig.pass(HOUR);
    expect(rig.reports()).toEqual(['03-10 03-11', '03-11 03-12', '03-12 03-13']);
  });

  test('joins the oldest of very many into one', async () => {
    const rig = reporting('daily');
    await rig.restart({ after: 100 * DAY });
    await rig.pass(HOUR, 50);
    expect([rig.reports().length, rig.reports()[0], rig.reports().at(-1)]).toEqual([
      31,
      '03-10 05-19',
      '06-17 06-18',
    ]);
  });

  test('keeps a report through an outage, a power cut and a new name, and still sends alarms', async () => {
    const rig = reporting('daily');
    rig.down = true;
    await rig.pass(13 * HOUR);
    await rig.restart();
    await rig.reload({ office: { ...SINK, report: 'daily' } });
    rig.down = false;
    await rig.pass(HOUR);
    await rig.emit(alert('raised'));
    expect(rig.told('office')).toEqual(['report', 'raised fridge1']);
  });

  test('says so if the report cannot be made', async () => {
    const rig = reporting('daily');
    rig.makeReport = () => Promise.reject(new Error('no memory'));
    await rig.pass(20 * HOUR, 40);
    expect(rig.reports()).toEqual([
      expect.stringMatching(/not be made: no memory.*--since 2026-03-10 --until 2026-03-11/),
    ]);
  });

  test.each([
    [{ ...SINK, range: '2..8' }, /add `report/],
    [{ ...SINK, report: 'daily', range: '2-8' }, /as in 2\.\.8/],
    [{ http: 'http://127.0.0.1', report: 'daily' }, /is for smtp sinks/],
  ])('is refused as %j', (sink, message) => expect(() => sinkOptions.parse(sink)).toThrow(message));
});

describe.skipIf(!hasProgram('openssl'))('through a mail server', () => {
  test('a report whose files are refused comes without them', async () => {
    const mails = [];
    const server = await startMailServer({
      async onData(stream, _session, done) {
        const raw = Buffer.concat(await stream.toArray()).toString();
        if (raw.includes('report.csv'))
          return done(Object.assign(new Error('too big'), { responseCode: 552 }));
        done(void mails.push(raw));
      },
    });
    const rig = reporting('daily', server.sink, { real: true });
    await rig.pass(12 * HOUR - MINUTE);
    await rig.until(() => mails.length > 0);
    expect(mails).toEqual([expect.stringContaining('refused this report')]);
  });

  test("a gateway that starts after midnight mails yesterday's page for its sink's devices", async () => {
    const server = await startMailServer();
    const mail = {
      ...server.sink,
      report: 'daily',
      range: '2..8',
      rules: [],
      devices: { holds: 'vaccines' },
    };
    const devices = { Kühlraum: { tags: { holds: 'vaccines' } }, lunch: {} };
    const daemon = await startDaemon({ timezone: 'UTC', devices });
    await daemon.stop();
    const from = Math.floor(Date.now() / DAY - 1) * DAY;
    const store = openStore(daemon.state);
    commit(store, {
      time: Date.now(),
      state: [{ section: 'delivery.reports', key: 'mail', value: JSON.stringify({ from }) }],
      readings: Object.keys(devices).map((device) => ({
        ...{ source: 'in', device, property: 'temperature', value: 9.5, unit: 'Cel' },
        ...{ time: from + HOUR, arrival: from + HOUR },
      })),
    });
    store.close();
    daemon.configure({ timezone: 'UTC', devices, sinks: { mail } });
    await daemon.start();
    const [{ headers, text }] = await server.received(1);
    expect(headers.subject).toBe(`Report for ${iso(from).slice(0, 10)}`);
    const [, encoded] = /\.html\n\n([^-]+)/.exec(text);
    const page = Buffer.from(encoded, 'base64').toString();
    expect(page).toMatch(/Kühlraum: temperature.*The range is 2 to 8 °C/s);
    expect(page).not.toContain('lunch');
  });
});
