import { describe, expect, test } from 'vitest';
import { standardPrefixes, XSD } from '../../../src/rdf/namespaces.js';
import { literal } from '../../../src/rdf/term.js';
import { dateTimeLiteral } from '../../../src/rdf/xsd/literals.js';
import { compileExpression } from '../../../src/sparql/expression/compile.js';
import { MATH } from '../../../src/sparql/expression/number-functions.js';
import { parseQuery } from '../../../src/sparql/syntax/parse.js';

function compiled(text, { lenient = false } = {}) {
  const prefixes = { ...standardPrefixes('local'), math: MATH };
  const query = parseQuery(`SELECT (${text} AS ?out) {}`, {
    file: 'q.rq',
    prefixes,
    base: 'http://a/b/c/d?q',
  });
  let sites = 0;
  return compileExpression(query.pattern.input.expression, {
    slotOf: (name) => ({ x: 0, t: 1 })[name],
    solutionSeed: () => (row) => row[0].value,
    callSeed() {
      const site = sites++;
      return (row) => row[0].value + site;
    },
    timezone: 'Europe/Berlin',
    lenient,
  });
}

function shown(term) {
  if (!term) return 'error';
  if (term.kind !== 'literal') return `<${term.value}>`;
  if (term.language) return `${term.value}@${term.language}`;
  const type = term.datatype.replace(XSD, '');
  return type === 'boolean' ? term.value : `${type} ${term.value}`;
}

/** Each line is `expression → result`. */
function table(title, { raw: [lines] }) {
  const rows = lines
    .trim()
    .split('\n')
    .map((line) => line.trim().split(' → '));
  describe(title, () => {
    test.each(rows)('%s is %s', (text, expected) => {
      expect(
        shown(compiled(text)([undefined, dateTimeLiteral(Date.parse('2026-03-10T23:30:00Z'))])).trim(),
      ).toBe(expected);
    });
  });
}
const rows = (strings) => strings;

table(
  'numbers',
  rows`
  9007199254740993 + 1 → integer 9007199254740994
  9007199254740991 + 2 → integer 9007199254740993
  4294967297 * 4294967297 → integer 18446744082299486209
  9007199254740993 > 9007199254740992 → true
  0.1 + 0.2 = 0.3 → true
  0.1e0 + 0.2e0 → double 0.30000000000000004
  1 / 3 → decimal 0.333333333333333333
  4 / 2 → decimal 2
  1 / 0 → error
  -1e0 / 0 → double -INF
  0 * -1 → integer 0
  "0.1"^^xsd:float + 1 → float 1.1
  "0.1"^^xsd:float = 0.1 → true
  "0.1"^^xsd:float = 0.1e0 → false
  "1"^^xsd:byte + "1"^^xsd:unsignedLong → integer 2
  "128"^^xsd:byte + 1 → error
  isNumeric("1.5"^^xsd:integer) → false
  "NaN"^^xsd:double = "NaN"^^xsd:double → false
  "NaN"^^xsd:double != 1 → true
  "NaN"^^xsd:double <= 1 → false
  "INF"^^xsd:double >= "INF"^^xsd:double → true
  ROUND(-2.5) → decimal -2
  ROUND(-2.51) → decimal -3
  ROUND(-0.4) → decimal 0
  ROUND(2.5e0) → double 3
  CEIL(-1.6) → decimal -1
  FLOOR(-1.2) → decimal -2
  ABS("-3"^^xsd:short) → integer 3
  rg:round(1.005e0, 2) → double 1.01
  rg:round(1250, -2) → integer 1300
  rg:round(1, 0.5) → error
  math:pow(2, 10) → double 1024
  math:sqrt(-1) → double NaN
  rg:number(math:sqrt(-1)) → error
  rg:number(true) → double 1
  rg:number("warm") → error
  rg:number("PT1M30S"^^xsd:duration) → double 90
`,
);

table(
  'logic and equality',
  rows`
  ?none || true → true
  ?none && false → false
  ?none && true → error
  !"" → true
  !"x"^^xsd:integer → true
  !<http://a> → error
  IF(?none, 1, 2) → error
  IF(0, 1 / 0, 2) → integer 2
  COALESCE(?none, 1 / 0, "01"^^xsd:integer) → integer 01
  1 IN (?none, 1.0) → true
  1 IN (?none, 2) → error
  ?none NOT IN () → true
  rg:a IN (rg:b, rg:a) → true
  "urn:retegate:a" NOT IN (rg:b, rg:a) → true
  ?none IN (rg:a) → error
  1 = "1" → false
  1 < "1" → error
  "a"^^rg:t = "b"^^rg:t → error
  "a"^^rg:t = "a"^^rg:t → true
  "a"^^rg:t != "a"@en → true
  sameTerm(1, 01) → false
  "\uFFFD" < "😀" → true
`,
);

table(
  'casts',
  rows`
  xsd:integer(-7.875e0) → integer -7
  xsd:integer(1e21) → integer 1000000000000000000000
  xsd:integer(" 13 ") → integer 13
  xsd:integer("1.5") → error
  xsd:integer("INF"^^xsd:double) → error
  xsd:decimal("+33.3300") → decimal 33.33
  xsd:decimal("1e0") → error
  xsd:byte(127.9) → byte 127
  xsd:byte(128) → error
  xsd:boolean("0") → false
  xsd:boolean("yes") → error
  xsd:double(true) → double 1
  xsd:string(1.50) → string 1.5
  xsd:date("2026-03-10T23:30:00-05:00"^^xsd:dateTime) → date 2026-03-10-05:00
  xsd:time("2026-03-10T23:30:00.25Z"^^xsd:dateTime) → time 23:30:00.25Z
  xsd:dateTime("2026-02-29T00:00:00") → error
  xsd:dateTime("-0044-03-15T24:00:00") → dateTime -0044-03-16T00:00:00
  xsd:dayTimeDuration("P1Y36DT1H"^^xsd:duration) → dayTimeDuration P36DT1H
`,
);

table(
  'dates and durations',
  rows`
  "2026-01-31T00:00:00Z"^^xsd:dateTime + "P1M"^^xsd:duration → dateTime 2026-02-28T00:00:00Z
  "2024-03-31"^^xsd:date - "P1M1D"^^xsd:duration → date 2024-02-28
  "23:30:00"^^xsd:time + "PT1H"^^xsd:duration → time 00:30:00
  "PT1H"^^xsd:duration + ?t → dateTime 2026-03-11T00:30:00Z
  ?t - "2026-03-09T22:00:00.5Z"^^xsd:dateTime → dayTimeDuration P1DT1H29M59.5S
  ?t - "PT0.000001S"^^xsd:duration → dateTime 2026-03-10T23:29:59.999999Z
  ?t + "P999999Y"^^xsd:duration → error
  ?t = "2026-03-11T00:30:00"^^xsd:dateTime → true
  "2006-08-23Z"^^xsd:date = "2006-08-23"^^xsd:date → error
  "PT90S"^^xsd:duration > "PT1M"^^xsd:dayTimeDuration → true
  "P1Y"^^xsd:duration = "P12M"^^xsd:yearMonthDuration → true
  "P1M"^^xsd:duration < "P30D"^^xsd:duration → error
  "P1M"^^xsd:duration + "P1D"^^xsd:duration → error
  "P1Y"^^xsd:duration - "P13M"^^xsd:duration → yearMonthDuration -P1M
  1.5 * "PT1M"^^xsd:duration → dayTimeDuration PT1M30S
  "PT1M"^^xsd:duration / 0 → error
  "PT1M"^^xsd:duration / "PT8S"^^xsd:duration → decimal 7.5
  "PT"^^xsd:duration + ?t → error
  HOURS("2010-12-21T15:38:02-08:00"^^xsd:dateTime) → integer 15
  SECONDS("2010-12-21T15:38:02.050Z"^^xsd:dateTime) → decimal 2.05
  SECONDS(?t) → decimal 0
  TIMEZONE("2010-12-21T15:38:02-08:30"^^xsd:dateTime) → dayTimeDuration -PT8H30M
  TZ("2010-12-21T15:38:02"^^xsd:dateTime) → string
  rg:localDay(?t) → string Wed
  rg:localDate(?t) → date 2026-03-11
  rg:localTime(?t) → time 00:30:00
  rg:during(?t, "Tue 19:00-07:00") → true
  rg:during(?t, "Wed 19:00-07:00") → false
  rg:text("PT5400.2S"^^xsd:duration) → string 1 h 30 min
  rg:text(1.50E1) → string 15
`,
);

table(
  'strings and terms',
  rows`
  STR("01"^^xsd:integer) → string 01
  STRLEN("a😀") → integer 2
  SUBSTR("a😀bc"@en, 2, 2) → 😀b@en
  SUBSTR("abcde", 0, 3) → string ab
  STRBEFORE("abc"@en, "z") → string
  STRAFTER("abc"@en, "a") → bc@en
  CONTAINS("abc", "a"@en) → error
  CONCAT("a"@en, "b"@en) → ab@en
  CONCAT("a"@en, "b") → string ab
  CONCAT("a", 1) → error
  ENCODE_FOR_URI("a b/é!~") → string a%20b%2F%C3%A9%21~
  LANGMATCHES("en-GB", "EN") → true
  LANGMATCHES("eng", "en") → false
  STRLANG("a", "not a tag") → error
  STRDT("1", xsd:integer) + 1 → integer 2
  DATATYPE("a"@en) → <http://www.w3.org/1999/02/22-rdf-syntax-ns#langString>
  IRI("../é#f") → <http://a/b/é#f>
  IRI("?y") → <http://a/b/c/d?y>
  IRI("a b") → error
  MD5("abc") → string 900150983cd24fb0d6963f7d28e17f72
  REGEX("a\rc", "a.c") → false
  REGEX("a\nc", "A.C", "si") → true
  REGEX("a c", " a [ ] c", "x") → true
  REGEX("é٣", "^\\w\\d$") → true
  REGEX("a.c", "A.", "iq") → true
  REGEX("a", CONCAT("(")) → error
  REPLACE("abcd", "(ab)|(a)", "[$1|$2|$12]") → string [ab||ab2]cd
  REPLACE("a.b"@en, ".", "$", "q") → a$b@en
  REPLACE("ab", "a", "\\$") → string $b
  REPLACE("ab", "a", "$") → error
  REPLACE("ab", "x*", "-") → error
`,
);

describe('chance', () => {
  const value = (text, seed) => compiled(text)([literal(seed)]).value;

  test('is the same for one solution and differs between solutions', () => {
    for (const call of ['RAND()', 'UUID()', 'BNODE()', 'BNODE("a")']) {
      expect(value(call, 'one')).toBe(value(call, 'one'));
      expect(value(call, 'one')).not.toBe(value(call, 'two'));
    }
    expect(value('STRUUID()', 'one')).toMatch(/^\w{8}-\w{4}-4\w{3}-[89ab]\w{3}-\w{12}$/);
  });

  test('differs between call sites, unless a blank node is labelled', () => {
    expect(value('RAND() = RAND() || BNODE() = BNODE() || BNODE("a") = BNODE("b")', 'one')).toBe('false');
    expect(value('BNODE("a") = BNODE("a")', 'one')).toBe('true');
  });
});

describe('bounds', () => {
  test('a pattern that makes a backtracking matcher take for ever is answered', () => {
    expect(shown(compiled('REGEX(?x, "^(a+)+$")')([literal(`${'a'.repeat(5000)}!`)]))).toBe('false');
  });

  test.each([
    ['CONCAT(?x, ?x)', literal('ab')],
    ['REPLACE(?x, "^(.{1,9})", CONCAT("$1", ?x))', literal('ab')],
    ['?x * ?x', literal('3', `${XSD}integer`)],
    ['?x * ?x', literal('0.3', `${XSD}decimal`)],
  ])('%s on its own result ends in an error', (text, start) => {
    const again = compiled(text);
    let term = start;
    for (let round = 0; term && round < 24; round++) term = again([term]);
    expect(term).toBeUndefined();
  });
});

describe('a call that can never succeed', () => {
  test.each([
    ['math:sqr(4)', /^q\.rq:1:9: there is no function <.*#sqr>; did you mean "sqrt"\?$/],
    ['rg:round(1, 2, 3)', /takes 1 or 2 arguments, not 3/],
    ['REGEX("a", "(a)\\\\1")', /back-references are not supported/],
    ['REGEX("a", "a", "g")', /the flags are s, m, i, x and q/],
    ['rg:during(?t, "nights")', /"nights" is not a period/],
  ])('%s is refused in a rule, and is an error value in a query', (text, message) => {
    expect(() => compiled(text)).toThrow(message);
    expect(compiled(text, { lenient: true })([])).toBeUndefined();
  });
});
