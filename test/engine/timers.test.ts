import { describe, expect, it } from 'vitest';
import { rg } from '../../src/rdf/vocabulary.js';
import { Rig } from '../support/engine.js';

const FIRED = '# @name fired\nSELECT ?t { GRAPH rg:fired { ?t rg:due ?due } }';
const lasting = (seconds) => `"PT${seconds}S"^^xsd:duration`;
const instant = (seconds) => `"${new Date(seconds * 1000).toISOString()}"^^xsd:dateTime`;

function withTimers(triples, options = {}, rules = FIRED) {
  const rig = new Rig({ rules }, options);
  for (const each of triples) rig.update(options.at ?? 0, `INSERT DATA { GRAPH rg:timers { ${each} } }`);
  return rig;
}

it('replaces rg:after by rg:due, keeps rg:every, and lets a later setting replace an earlier', () => {
  const rig = withTimers([
    `:a rg:every ${lasting(1)} ; :note 1`,
    `:a rg:after ${lasting(5)}`,
    `:b rg:every ${lasting(9)}`,
  ]);
  expect(rig.facts(rg.timers)).toEqual([
    'a note 1 rg:timers',
    `a rg:due ${instant(5)} rg:timers`,
    `b rg:due ${instant(9)} rg:timers`,
    `b rg:every ${lasting(9)} rg:timers`,
  ]);
});

it('runs timers of one instant in the order set, across a restart, and one in the past at once', () => {
  const rig = withTimers(
    [`:z rg:after ${lasting(5)}`, `:a rg:at ${instant(15)}`, `:past rg:at ${instant(2)}`],
    { at: 10 },
  );
  rig.restart(11);
  rig.advance(20);
  expect(rig.events()).toEqual(['10 fired t=past', '15 fired t=z', '15 fired t=a']);
});

it('runs a repeating timer once for a stop, at the last time that it missed', () => {
  const rig = withTimers([`:a rg:every ${lasting(10)}`]);
  rig.restart(15, 75);
  rig.advance(80);
  expect(rig.events()).toEqual(['10 fired t=a', '70 fired t=a', '80 fired t=a']);
});

it('does the same for one that an overdue timer sets', () => {
  const sets = `INSERT { GRAPH rg:timers { :b rg:every ${lasting(10)} } } WHERE { GRAPH rg:fired { :a rg:due ?due } }`;
  const rig = withTimers([`:a rg:after ${lasting(5)}`], {}, `${sets} ;\n${FIRED}`);
  rig.restart(1, 100);
  expect(rig.events()).toEqual(['5 fired t=a', '95 fired t=b']);
});

it('runs a daily timer in local time, before the others of its instant', () => {
  const rig = withTimers([`:hold rg:after ${lasting(3600)}`, ':edge rg:daily "02:00"'], {
    timezone: 'Europe/Berlin',
  });
  rig.advance(90_000);
  expect(rig.events()).toEqual(['3600 fired t=edge', '3600 fired t=hold', '90000 fired t=edge']);
});

it('moves a daily timer when it starts in another time zone', () => {
  const rig = withTimers([':edge rg:daily "16:00"']);
  rig.options.timezone = 'Asia/Tokyo';
  rig.restart(60);
  expect(rig.engine.nextDue()).toBe(7 * 3_600_000);
});

it('keeps the time left when the clock is stepped, while rg:at follows the clock', () => {
  const watch = '# @name watch\nSELECT ?t { GRAPH rg:timers { ?t rg:due ?due } }';
  const rig = withTimers(
    [`:left rg:after ${lasting(30)}`, `:passed rg:at ${instant(500)}`, `:ahead rg:at ${instant(1100)}`],
    {},
    `${FIRED} ;\n${watch}`,
  );
  rig.events();
  rig.engine.step(10_000, 1_000_000);
  rig.advance(2000);
  expect(rig.events()).toEqual(['1000 fired t=passed', '1020 fired t=left', '1100 fired t=ahead']);
});

it('raises one fault for a setting that is no time, and carries out the rest of the firing', () => {
  const rig = new Rig({
    rules: '# @name bad\nINSERT { ?e :seen true GRAPH rg:timers { ?e rg:after 30 } } WHERE { ?e a :Event }',
  });
  rig.send(1, ':a a :Event .');
  rig.send(2, ':b a :Event .');
  expect(rig.drafts()).toMatchObject([
    { rule: 'bad', kind: 'fault', message: expect.stringMatching(/rg:after takes a duration.*not "30"/) },
  ]);
  expect(rig.facts()).toEqual(['a seen true', 'b seen true']);
});

it('sets a timer from a fact file once, and cancels it when the file no longer has it', () => {
  const rig = new Rig({ rules: FIRED, facts: `rg:timers { :beat rg:every ${lasting(10)} }` });
  rig.restart(5);
  rig.reload(15, { rules: FIRED });
  rig.advance(100);
  expect([rig.events(), rig.facts()]).toEqual([['10 fired t=beat'], []]);
});

it.each([
  ['a correction still fires it, once', 61, ['61 fired t=check', '86460 fired t=check']],
  ['a longer step skips it', 300, ['86460 fired t=check']],
])('when the clock is stepped over a time of day, %s', (_, to, events) => {
  const rig = withTimers([':check rg:daily "00:01"']);
  rig.engine.step(59_000, to * 1000);
  rig.advance(100_000);
  expect(rig.events()).toEqual(events);
});

describe('timers that multiply', () => {
  const limits = { timer_firings: 100 };
  const forking = (timers) =>
    `# @name fork\nINSERT { GRAPH rg:timers { ${timers} } } WHERE { GRAPH rg:fired { ?t rg:due ?due } FILTER(?t != :good) }`;
  const EVERY = forking(`[] rg:every ${lasting(1)}`);
  const GOOD = '# @name good\nASK { GRAPH rg:fired { :good rg:due ?due } }';
  const start = (rule) =>
    withTimers(
      [`:seed rg:after ${lasting(1)}`, `:good rg:every ${lasting(30)}`],
      { limits },
      `${rule} ;\n${GOOD}`,
    );
  const faults = (rig) => rig.drafts().flatMap(({ kind, message }) => (kind === 'fault' ? message : []));

  it.each([EVERY, forking(`[] rg:after ${lasting(0.001)} . [] rg:after ${lasting(0.002)}`)])(
    'give their rule three faults and go with it, while other timers go on',
    (rule) => {
      const rig = start(rule);
      rig.advance(60);
      const events = rig.events().map((event) => event.replace(/^\S+ fork/, 'fork'));
      expect(events).toEqual(['fork fault', 'fork fault', 'fork fault', '30 good', '60 good']);
      expect(rig.all[2].message).toMatch(/limits.timer_firings.* cancelled, and the rule is suspended/);
      expect(rig.engine.counts().timers).toBe(1);
    },
  );

  it('give the same faults if the engine is stopped in between', () => {
    const [whole, stopped] = [start(EVERY), start(EVERY)];
    whole.advance(20);
    for (let second = 1; second <= 20; second++) {
      stopped.advance(second);
      stopped.resume();
    }
    expect(stopped.events()).toEqual(whole.events());
  });

  it('are cancelled aloud once their rule is removed', () => {
    const rig = start(EVERY);
    rig.restart(6, 6, { rules: GOOD });
    rig.advance(10);
    expect(faults(rig)).toEqual([expect.stringContaining('timers that belong to no running rule')]);
    // What is left is the good timer, and the first that the rule set, which it had not multiplied.
    expect(rig.engine.counts().timers).toBe(2);
  });

  it('are cancelled by their interval if no rule set them', () => {
    const rig = withTimers(
      [`:fast rg:every ${lasting(0.001)}`, `:good rg:every ${lasting(30)}`],
      { limits },
      GOOD,
    );
    rig.advance(30);
    expect(rig.events()).toEqual(['0.101 gateway fault', '30 good']);
  });

  it('do not include those that input sets to fire once, however many they are', () => {
    const rule = `INSERT { GRAPH rg:timers { [] rg:after ${lasting(1)} } } WHERE { ?e :n ?n }`;
    const rig = new Rig({ rules: `${rule} ;\n${FIRED}` }, { limits });
    rig.send(0, `:e :n ${[...Array(400).keys()]} .`);
    rig.advance(2);
    expect(rig.drafts().map(({ kind }) => kind)).toEqual(Array(400).fill('match'));
  });
});
