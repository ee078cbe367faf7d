// The comparison in the INSTANS paper: how late and how often friends are told that they have met, by standing rules and
// by a C-SPARQL query over windows. Five people walk, and one of them reports each second. A delay is the wait on the
// events' clock, plus the real time of the tick that gave the notification.
import { friendshipFacts, localName, placeEvent, programOf, startEngine } from '../engines.js';
import { serve } from '../side.js';
import { FRIENDS_RULES, friendships, placeLines } from '../workloads.js';

const PEOPLE = 5;

const overWindows = (seconds) => `REGISTER QUERY nearby AS ${FRIENDS_RULES.match(/^PREFIX .*/gm).join('\n')}
  SELECT DISTINCT ?person1 ?person2 FROM STREAM stream:in [RANGE ${seconds}s TUMBLING]
  WHERE { ${[1, 2].map(latestPlace).join('\n')} ?person1 foaf:knows ?person2
    FILTER(ABS(?lat1 - ?lat2) < 0.01 && ABS(?long1 - ?long2) < 0.01) }`;

const latestPlace = (
  n,
) => `{ SELECT ?person${n} (MAX(?at) AS ?last${n}) { [] event:agent ?person${n} ; event:time/tl:at ?at } GROUP BY ?person${n} }
  [] event:agent ?person${n} ; event:time/tl:at ?last${n} ; event:place [ geo:lat ?lat${n} ; geo:long ?long${n} ] .`;

/** For each pair of friends, when they came near and when they parted, worked out without the engine. */
function meetingsIn(lines) {
  const meetings = new Map(friendships(PEOPLE).map((pair) => [pair.join(' '), []]));
  const places = new Map();
  for (const [, person, lat, long, time] of lines.map((line) => line.split(' '))) {
    places.set(person, [lat, long]);
    for (const [pair, ofPair] of meetings) {
      const [a, b] = pair.split(' ').map((each) => places.get(each));
      if (!a || !b) continue;
      const distance = Math.max(Math.abs(a[0] - b[0]), Math.abs(a[1] - b[1]));
      const near = ofPair.at(-1)?.to === Infinity;
      if (!near && distance < 0.01) ofPair.push({ from: Number(time), to: Infinity, delays: [] });
      if (near && distance > 0.02) ofPair.at(-1).to = Number(time);
    }
  }
  return meetings;
}

function notify(rules, keep, events) {
  const lines = placeLines(events, PEOPLE);
  const meetings = meetingsIn(lines);
  const engine = startEngine(programOf({ rules, keep, facts: friendshipFacts(PEOPLE) }));
  for (const event of lines.map(placeEvent)) {
    const began = performance.now();
    engine.ingest(event, event.time);
    const took = performance.now() - began;
    for (const { time, values, message } of engine.takeEvents()) {
      if (!values) throw new Error(message);
      const pair = `${localName(values.person1)} ${localName(values.person2)}`;
      // A window's report comes before an event of the same instant, so it is of the meeting that began before.
      const meeting = meetings
        .get(pair)
        .findLast(({ from }) => from < time || (from === time && keep === 'forever'));
      if (!(time <= meeting?.to)) throw new Error(`${pair} were told at ${time}, when they were not near`);
      meeting.delays.push(time - meeting.from + took);
    }
  }
  const all = [...meetings.values()].flat();
  const told = all.filter(({ delays }) => delays.length > 0);
  const mean = (of) => told.reduce((sum, { delays }) => sum + of(delays), 0) / told.length;
  return {
    meetings: all.length,
    delay: mean((delays) => delays[0]),
    duplicates: mean((delays) => delays.length - 1),
    missed: (100 * (all.length - told.length)) / all.length,
  };
}

await serve({
  rules: ({ events = 10_000 }) => notify(FRIENDS_RULES, 'forever', events),
  windows: ({ events = 10_000, seconds = 5 }) => notify(overWindows(seconds), 'none', events),
});
