import { describe, expect, test } from 'vitest';
import { alert, MINUTE, startDelivery } from '../support/delivery.js';
import { hasProgram } from '../support/programs.js';
import { startMailServer } from './receivers.js';

const mailing = (sink) => startDelivery({ mail: sink }, { real: true });
const warm = (message = 'fridge1 is at 9.1 °C') => ({ ...alert('raised'), message });
async function tell(rig, ...events) {
  await rig.emit(...events);
  await rig.answered();
}

describe.skipIf(!hasProgram('openssl'))('a mail sink', () => {
  test.each([
    ['STARTTLS', {}],
    ['TLS from the start', { secure: true }],
  ])('logs in over %s, and sends a readable mail', async (_, options) => {
    const server = await startMailServer(options);
    await tell(mailing({ ...server.sink, to: 'ana@example.org, "Roe, Ben" <ben@example.org>' }), warm());
    expect(server.logins).toEqual([{ username: 'gateway', secure: true }]);
    expect(server.mails).toMatchObject([
      {
        to: ['ana@example.org', 'ben@example.org'],
        headers: { subject: 'Warning: warm (fridge1)', 'auto-submitted': 'auto-generated' },
        text: 'fridge1 is at 9.1 °C\nTue 10 Mar 12:00 UTC',
      },
    ]);
  });

  test('takes a login from its URL', async () => {
    const server = await startMailServer();
    const { smtp, ca, from, to } = server.sink;
    await tell(mailing({ smtp: smtp.replace('//', '//gateway:p%40ss%20word@'), ca, from, to }), warm());
    expect(server.mails).toHaveLength(1);
  });

  test.each([
    ['offers no TLS', { disabledCommands: ['STARTTLS'], allowInsecureAuth: true }, /offers no TLS/],
    ['has an unknown certificate', { allowInsecureAuth: true }, /authority as `ca`/],
  ])('gives no password to a server that %s', async (_, options, cause) => {
    const server = await startMailServer(options);
    const rig = mailing({ ...server.sink, ca: undefined });
    await tell(rig, warm());
    expect([server.logins, server.mails]).toEqual([[], []]);
    expect(rig.status('mail')).toMatchObject({ queued: 1, error: expect.stringMatching(cause) });
  });

  test('needs neither a login nor a trusted certificate at a relay on this machine', async () => {
    const server = await startMailServer({ authOptional: true });
    const { smtp, from, to } = server.sink;
    await tell(mailing({ smtp, from, to }), warm());
    expect(server.mails).toHaveLength(1);
  });

  test('keeps its events while the password is wrong', async () => {
    const server = await startMailServer();
    const rig = mailing({ ...server.sink, password: 'mistyped' });
    await tell(rig, warm());
    expect(rig.status('mail').error).toMatch(/535.*check the user name and the password/);
    await rig.reload({ mail: server.sink });
    await server.received(1);
  });

  test('raises a fault if one recipient is refused, and tells the others once of each', async () => {
    const server = await startMailServer();
    server.refused = ['ben@example.org'];
    const rig = mailing({ ...server.sink, to: ['ana@example.org', 'ben@example.org'] });
    await tell(rig, warm());
    await rig.until(() => server.mails.length === 2);
    const faults = () => rig.logged.filter(({ rule }) => rule === 'gateway');
    expect(faults()).toMatchObject([
      { kind: 'fault', message: expect.stringContaining('ben@example.org (550 no such user)') },
    ]);
    expect(server.mails.map(({ to, headers }) => [to, headers.subject])).toEqual([
      [['ana@example.org'], 'Warning: warm (fridge1)'],
      [['ana@example.org'], 'Fault: sink mail'],
    ]);
    server.refused = [];
    await tell(rig, alert('cleared'));
    await rig.until(() => faults().length === 2);
    expect(faults()[1]).toMatchObject({ kind: 'cleared', values: { sink: 'mail' } });
  });

  async function puttingOffBen() {
    const server = await startMailServer();
    server.putOff = ['ben@example.org'];
    const rig = mailing({ ...server.sink, to: ['ana@example.org', 'ben@example.org'], kinds: ['raised'] });
    const mailsTo = (name) =>
      server.mails
        .filter(({ to }) => to.includes(`${name}@example.org`))
        .map(({ text }) => text.split('\n')[0]);
    await tell(rig, warm('first'));
    return { server, rig, mailsTo };
  }

  test('tries a recipient who was put off again, alone and in order, and holds up nobody else', async () => {
    const { server, rig, mailsTo } = await puttingOffBen();
    await rig.pass(2 * MINUTE, 1);
    await tell(rig, warm('second'));
    expect([mailsTo('ana'), mailsTo('ben')]).toEqual([['first', 'second'], []]);
    server.putOff = [];
    await rig.until(() => mailsTo('ben').length === 2);
    expect([mailsTo('ana'), mailsTo('ben')]).toEqual(Array(2).fill(['first', 'second']));
    expect(rig.logged.at(-1)).toMatchObject({ kind: 'cleared', values: { sink: 'mail' } });
    expect(rig.status('mail')).toMatchObject({ delivered: 2, up: true });
  });

  test.each([
    ['keeps a mail that was put off through a crash', MINUTE, [], ['first']],
    ['gives up a mail that was put off for a day', 1441 * MINUTE, [], []],
    ['gives up a mail that was put off and then refused', MINUTE, ['ben@example.org'], []],
  ])('%s', async (_, after, refused, expected) => {
    const { server, rig, mailsTo } = await puttingOffBen();
    Object.assign(server, { putOff: [], refused });
    await rig.restart({ after });
    await rig.answered();
    server.refused = [];
    await rig.pass(5 * MINUTE);
    await rig.answered();
    expect([mailsTo('ana'), mailsTo('ben')]).toEqual([['first'], expected]);
  });

  test('raises a fault at once if every recipient is refused, and keeps the mail', async () => {
    const server = await startMailServer();
    server.refused = ['ana@example.org'];
    const rig = mailing(server.sink);
    await tell(rig, warm());
    expect(rig.logged.at(-1)).toMatchObject({ kind: 'fault', values: { sink: 'mail' } });
    server.refused = [];
    await rig.until(() => server.mails.length > 0);
    expect(server.mails[0].text).toContain('fridge1 is at 9.1 °C');
  });

  test('sets aside the one event of a group that the server refuses, and sends the others', async () => {
    const server = await startMailServer();
    const rig = mailing(server.sink);
    await tell(rig, warm('spam'), { ...alert('raised', 'kitchen', 'smoke'), message: 'there is smoke' });
    await rig.until(() => rig.status('mail').queued === 0);
    expect(server.mails.map(({ text }) => text).join()).toContain('there is smoke');
    expect(rig.status('mail').setAside).toMatchObject([{ event: { rule: 'warm' } }]);
  });

  test.each([
    ['{device} is warm', 'Cleared: warm (fridge1)'],
    ['Too warm', 'Cleared: warm (fridge1) | Too warm'],
    ['{device} {kind}', 'fridge1 cleared'],
  ])('does not word an all-clear as the alarm `%s`', async (subject, expected) => {
    const server = await startMailServer();
    const rig = mailing({ ...server.sink, subject, body: '{device} is warm' });
    await tell(rig, alert('cleared'));
    expect(server.mails).toMatchObject([
      { headers: { subject: expected }, text: expect.not.stringContaining('is warm') },
    ]);
  });

  test("fills in `subject` and `body`, where a device's line break adds no header, but not for a fault", async () => {
    const server = await startMailServer();
    const rig = mailing({ ...server.sink, subject: 'Look at {device}', body: '{device} at {time:%H:%M}' });
    await tell(rig, alert('raised', 'a\r\nBcc: eve@example.org'));
    await rig.pass(MINUTE);
    await tell(rig, { rule: 'gateway', kind: 'fault', message: 'the disk is full' });
    expect(server.mails).toMatchObject([
      {
        to: ['ana@example.org'],
        headers: { subject: 'Look at a Bcc: eve@example.org' },
        text: expect.stringMatching(/ at 12:00$/),
      },
      { headers: { subject: 'Fault: the gateway' }, text: expect.stringMatching(/^the disk is full\n/) },
    ]);
    expect(server.mails[0].headers.bcc).toBeUndefined();
  });
});
