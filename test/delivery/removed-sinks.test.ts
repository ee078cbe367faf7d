import { describe, expect, it } from 'vitest';
import { alert, MINUTE, startDelivery } from '../support/delivery.js';

const DAY = 1440 * MINUTE;
const [here, there] = [{ http: 'http://localhost/here' }, { http: 'http://localhost/there' }];
const removed = (rig) => rig.delivery.status().removedSinks.map(({ name, queued }) => [name, queued]);
const drops = (rig) => rig.logged.filter(({ kind, message }) => kind === 'fault' && /dropped/.test(message));

/** Each of its sinks has one event that has waited for eight days. */
async function withOldQueues(sinks, options = {}) {
  const rig = startDelivery(sinks, { limits: { sink_outage: 100 * DAY, backoff: DAY }, ...options });
  rig.down = true;
  await rig.emit(alert('raised'));
  await rig.restart({ after: 8 * DAY });
  return rig;
}

describe('the queue of a removed sink', () => {
  it('is kept for a week from the removal, however old its events are', async () => {
    const rig = await withOldQueues({ up: here });
    await rig.reload({});
    await rig.restart({ after: 7 * DAY - MINUTE });
    expect(removed(rig)).toEqual([['up', 1]]);
    rig.down = false;
    await rig.reload({ up: here });
    await rig.pass(DAY);
    expect([rig.told('up'), removed(rig), drops(rig)]).toEqual([['raised fridge1'], [], []]);
  });

  it.each([
    ['runs', (rig) => rig.pass(7 * DAY)],
    ['is stopped', (rig) => rig.restart({ after: 7 * DAY })],
  ])('is dropped with a fault when the week ends while the gateway %s', async (_, wait) => {
    const rig = await withOldQueues({ up: here });
    await rig.reload({});
    await wait(rig);
    expect(drops(rig)).toMatchObject([{ values: { sink: 'up' }, message: expect.stringContaining('(1)') }]);
    rig.down = false;
    await rig.reload({ up: here });
    await rig.restart();
    expect([rig.told('up'), removed(rig), drops(rig).length]).toEqual([[], [], 1]);
  });

  it('keeps the time that it had left when the clock is set', async () => {
    const rig = await withOldQueues({ up: here });
    await rig.reload({});
    const from = rig.clock.now();
    rig.clock.step(from + 30 * DAY);
    rig.delivery.step(from, rig.clock.now());
    await rig.pass(6 * DAY);
    expect(removed(rig)).toEqual([['up', 1]]);
  });

  it('does not go to a sink that was there before, nor to a new one elsewhere', async () => {
    const rig = await withOldQueues({ up: here, other: { ...here, rules: ['cold'] } });
    rig.down = false;
    await rig.reload({ other: here, third: there });
    expect([rig.told('other'), rig.told('third'), removed(rig)]).toEqual([[], [], [['up', 1]]]);
  });
});

describe('a renamed sink', () => {
  it('takes over its queue, in order and once, through restarts', async () => {
    const rig = await withOldQueues({ up: here });
    await rig.reload({ office: { ...here, headers: { a: 'b' }, rules: ['w*'] } });
    await rig.emit(alert('cleared'));
    rig.down = false;
    await rig.restart();
    await rig.restart();
    expect([rig.told('office'), removed(rig)]).toEqual([['raised fridge1', 'cleared fridge1'], []]);
  });

  it('takes over a queue that was removed at an earlier reload', async () => {
    const rig = await withOldQueues({ up: here });
    await rig.reload({});
    await rig.restart({ after: DAY });
    rig.down = false;
    await rig.reload({ office: here });
    await rig.pass(MINUTE);
    expect(rig.told('office')).toEqual(['raised fridge1']);
  });

  it('is not a later sink that sends to somebody else at the same URL', async () => {
    const rig = await withOldQueues({ alice: { ...here, headers: { user: 'alice' } } });
    await rig.reload({});
    rig.down = false;
    await rig.reload({ bob: { ...here, headers: { user: 'bob' } } });
    await rig.pass(MINUTE);
    expect([rig.told('bob'), removed(rig)]).toEqual([[], [['alice', 1]]]);
  });

  it('keeps its open fault until it delivers, and the owner is told of the move', async () => {
    const rig = startDelivery({ up: here });
    rig.down = true;
    await rig.emit(alert('raised'));
    await rig.pass(10 * MINUTE, 40);
    await rig.reload({ office: here });
    expect(rig.delivery.takeWarnings()).toEqual([expect.stringMatching(/"office" .* "up" had/)]);
    rig.down = false;
    await rig.pass(MINUTE);
    expect(rig.logged.slice(1).map(({ message }) => message)).toEqual([
      expect.stringMatching(/^sink "up" has failed/),
      'sink "office" is delivering again',
    ]);
  });

  it('is told from another at the same address by what it sends, and is never guessed', async () => {
    const [warm, cold] = ['warm', 'cold'].map((rule) => ({ ...here, rules: [rule] }));
    const rig = await withOldQueues({ a: warm, b: cold });
    await rig.emit(alert('raised', 'fridge2', 'cold'));
    await rig.reload({ c: { ...cold, body: 'x' }, d: { ...warm, body: 'y' } });
    expect(removed(rig)).toHaveLength(2);
    rig.down = false;
    await rig.reload({ e: cold, f: warm });
    await rig.pass(MINUTE);
    expect([rig.told('e'), rig.told('f')]).toEqual([['raised fridge2'], ['raised fridge1']]);
  });

  it('keeps its queue if the disk fails meanwhile, even when its old name is used again', async () => {
    let full = false;
    const disk = () => {
      if (full) throw Object.assign(new Error('full'), { code: 'SQLITE_FULL' });
    };
    const only = { rules: ['warm'] };
    const rig = await withOldQueues({ up: { ...here, ...only } }, { store: { disk } });
    full = true;
    await rig.reload({ office: { ...here, ...only } });
    await rig.reload({ office: { ...here, ...only }, up: { ...there, ...only } });
    await rig.emit(alert('cleared'));
    full = false;
    await rig.pass(MINUTE);
    await rig.emit();
    rig.down = false;
    await rig.restart();
    expect([rig.told('office'), rig.told('up')]).toEqual([
      ['raised fridge1', 'cleared fridge1'],
      ['cleared fridge1'],
    ]);
  });

  it('repeats no escalation, and loses no average', async () => {
    const sinks = (late, mean) => ({
      [late]: { ...here, after: '1m' },
      [mean]: { ...there, readings: true, every: '1h', kinds: ['reading'] },
    });
    const rig = startDelivery(sinks('a', 'b'));
    await rig.emit(alert('raised'));
    await rig.forward({ device: 'fridge1', property: 't', value: 4 });
    await rig.pass(2 * MINUTE);
    await rig.reload(sinks('c', 'd'));
    await rig.forward({ device: 'fridge1', property: 't', value: 6 });
    await rig.emit(alert('cleared'));
    await rig.pass(60 * MINUTE);
    expect([rig.told('a'), rig.told('c')]).toEqual([['raised fridge1'], ['cleared fridge1']]);
    expect(rig.sent('d')).toMatchObject([{ value: 5 }]);
  });
});
