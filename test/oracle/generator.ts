/**
 * Random queries over all the operators, on a vocabulary so small that most of them match something.
 *
 * Each comes in two spellings, since Oxigraph has known faults. It lets outer bindings into a nested OPTIONAL
 * or MINUS, so its copy has each group in a sub-select with a LIMIT, which it must evaluate apart. It misreads
 * `10-3-2`, so all operators have brackets. It misses paths of no steps from a term that the data lacks, so
 * those stand between variables, or on `:a`, which `ANCHORS` keeps in every graph. It drops the duplicates
 * that `|` gives, so `|` stands only where `+`, `*` or `?` would drop them anyway.
 */
import fc from 'fast-check';

/** Marks the braces that Oxigraph's copy turns into a sub-select. */
const [OPEN, CLOSE] = ['⟦', '⟧'];

const PREFIXES = 'PREFIX : <urn:x:> ';
export const forUs = (query: string) => PREFIXES + query.replaceAll(OPEN, '{').replaceAll(CLOSE, '}');
export const forOxigraph = (query: string) =>
  PREFIXES + query.replaceAll(OPEN, '{ SELECT * {').replaceAll(CLOSE, '} LIMIT 1000000000 }');

const NODES = [':a', ':b', ':c', ':d'];
const PREDICATES = [':p', ':q'];
const LITERALS = ['1', '2', '3', '"x"'];
const GRAPHS = [':g', ':h'];
const VARIABLES = ['?x', '?y', '?z', '?w'];

const inGraph = (triple: string, graph: string) => (graph ? `${graph} { ${triple} }` : `${triple} .`);
export const trig = (statements: readonly string[]) => PREFIXES + statements.join('\n');

/** Never deleted. They also keep the named graphs in being, since Oxigraph remembers an empty one. */
export const ANCHORS = ['', ...GRAPHS].map((graph) => inGraph(':a :anchor :a', graph));

const statement = fc
  .tuple(
    fc.constantFrom(...NODES),
    fc.constantFrom(...PREDICATES),
    fc.constantFrom(...NODES, ...NODES, ...LITERALS),
    fc.constantFrom('', '', '', '', ...GRAPHS),
  )
  .map(([subject, predicate, object, graph]) => inGraph(`${subject} ${predicate} ${object}`, graph));

const change = (most: number) =>
  fc.record({
    /** Places among the statements that are held. */
    deletes: fc.array(fc.nat(99), { maxLength: 4 }),
    inserts: fc.array(statement, { maxLength: most, size: 'max' }),
  });

/** A load, then small changes. */
export const changes = fc
  .tuple(change(30), fc.array(change(4), { maxLength: 8, size: 'max' }))
  .map(([first, later]) => [first, ...later]);

/** Every choice is drawn from one list of numbers, so a shorter or smaller list shrinks the query. */
class Writer {
  #drawn = 0;
  #fresh = 0;
  /** Inside `GRAPH ?g`, where Oxigraph binds the graph too early for all but plain patterns. */
  #plain = false;

  constructor(readonly numbers: readonly number[]) {}

  pick<Item>(...items: Item[]): Item {
    return items[(this.numbers[this.#drawn++] ?? 0) % items.length]!;
  }

  /** The first option must be the simplest, since it is taken when the numbers run out. */
  oneOf(...options: (() => string)[]): string {
    return this.pick(...options)();
  }

  variable = () => this.pick(...VARIABLES);
  newVariable = () => `?v${this.#fresh++}`;

  triple = () => {
    const subject = this.pick(...VARIABLES, ...VARIABLES, ':a', ':b');
    const object = this.pick('?y', ...VARIABLES, ...VARIABLES, ':b', '1');
    return `${subject} ${this.pick(...PREDICATES, ...PREDICATES, ...PREDICATES, '?w')} ${object} .`;
  };

  path(depth: number): string {
    if (depth === 0) return this.pick(':p', ':q', '^:p', '!:p', '!^:q', '(!(:q|^:p))+');
    const inner = () => `(${this.path(this.pick(0, depth - 1))})`;
    return this.oneOf(
      () => `${inner()}${this.pick('+', '*', '?')}`,
      () => `${inner()}/${inner()}`,
      () => `(${inner()}|${inner()})${this.pick('+', '*', '?')}`,
      () => `^${inner()}`,
    );
  }

  value(depth: number): string {
    if (depth === 0) return this.pick(...VARIABLES, ...VARIABLES, '1', '2', ':a');
    const inner = () => this.value(depth - 1);
    return this.oneOf(
      () => this.value(0),
      () => `(${inner()} ${this.pick('+', '-', '*')} ${inner()})`,
      () => `COALESCE(${inner()}, ${inner()})`,
      () => `IF(${this.condition(depth - 1)}, ${inner()}, ${inner()})`,
      () => `STR(${inner()})`,
    );
  }

  condition(depth: number): string {
    const simple = [
      () => `BOUND(${this.variable()})`,
      () => `(${this.variable()} ${this.pick('=', '!=')} ${this.pick(':a', ':b', '1', '2')})`,
      () => `(${this.value(depth)} ${this.pick('<', '>=')} 2)`,
      () => `${this.pick('isIRI', 'isLiteral', 'isNumeric')}(${this.variable()})`,
      () => `(${this.variable()} ${this.pick('IN', 'NOT IN')} (:a, 2))`,
      () => `(?x != ${this.pick('?y', '?z', '?w')})`,
    ];
    if (depth === 0) return this.oneOf(...simple);
    const exists = () => {
      const more = this.oneOf(
        () => '',
        this.triple,
        () => `FILTER(${this.condition(depth - 1)})`,
        () => `{ ${this.triple()} } UNION { ${this.triple()} }`,
        () => `${this.variable()} ${this.pick(':p+', '(:p|^:q)+', ':q/:p')} ${this.variable()}`,
        () => `OPTIONAL { ${this.triple()} } FILTER(!BOUND(${this.variable()}))`,
      );
      return `${this.pick('', 'NOT ')}EXISTS { ${this.triple()} ${more} }`;
    };
    const inner = () => this.condition(depth - 1);
    return this.oneOf(
      ...simple,
      () => `(${inner()} ${this.pick('||', '&&')} ${inner()})`,
      () => `!(${inner()})`,
      exists,
      exists,
      exists,
    );
  }

  group(depth: number): string {
    const apart = (text: string) => (this.#plain ? `{ ${text} }` : `${OPEN} ${text} ${CLOSE}`);
    if (depth === 0)
      return apart(this.oneOf(this.triple, this.triple, () => `${this.triple()} ${this.triple()}`));
    const inner = () => this.group(this.pick(0, depth - 1, depth - 1));
    const plain = [
      () => `${inner()} ${inner()}`,
      () => `${inner()} UNION ${inner()}`,
      () => `${inner()} FILTER(${this.condition(0)})`,
    ];
    if (this.#plain) return apart(this.oneOf(...plain));
    const cell = () => this.pick(':a', ':b', '1', 'UNDEF');
    return apart(
      this.oneOf(
        ...plain,
        () => `${inner()} OPTIONAL { ${inner()} }`,
        () => `${inner()} OPTIONAL { ${inner()} FILTER(${this.condition(1)}) }`,
        () => `${inner()} MINUS { ${inner()} }`,
        () => `${inner()} FILTER(${this.condition(2)})`,
        () =>
          `${inner()} BIND(${this.pick(this.value, this.condition).call(this, 2)} AS ${this.newVariable()})`,
        () => `${inner()} ${apart(`VALUES (?x ?y) { (${cell()} ${cell()}) (${cell()} ${cell()}) }`)}`,
        () =>
          `${inner()} ${apart(`${this.pick('?x', '?z', ':a')} ${this.path(2)} ${this.pick('?y', '?y', '?x')}`)}`,
        () => `GRAPH ${this.pick(...GRAPHS)} { ${inner()} }`,
        () => `${inner()} ${apart(`GRAPH ${this.pick('?g', '?g', '?w')} ${this.#plainly(depth - 1)}`)}`,
        () => `${inner()} { ${this.select(depth - 1)} }`,
      ),
    );
  }

  #plainly(depth: number): string {
    this.#plain = true;
    const group = this.group(depth);
    this.#plain = false;
    return group;
  }

  /** Those whose result the standard fixes: no SAMPLE, and only the length of a GROUP_CONCAT. */
  aggregate(): string {
    const number = () => `IF(BOUND(?y) && isNumeric(?y), ?y, ${this.pick('0', '5')})`;
    const text = () => `COALESCE(STR(${this.variable()}), "")`;
    const distinct = this.pick('', '', 'DISTINCT ');
    return this.oneOf(
      () => `COUNT(${distinct}*)`,
      () => `COUNT(${distinct}${this.variable()})`,
      () => `SUM(${distinct}${number()})`,
      () => `FLOOR(AVG(${distinct}${number()}) + ${this.pick('0.26', '0.51')})`,
      () => `${this.pick('MIN', 'MAX')}(${this.pick(number, text)()})`,
      () => `STRLEN(GROUP_CONCAT(${distinct}${text()}; SEPARATOR=", "))`,
    );
  }

  select(depth: number): string {
    const where = `{ ${this.group(depth)} }`;
    const chosen = this.pick(['?x', '?y'], ['?x'], ['?y', '?z'], VARIABLES);
    const distinct = this.pick('', 'DISTINCT');
    const having = () => this.pick('', '', 'HAVING (COUNT(*) > 1)');
    // The keys are all that is selected, so rows that tie are equal.
    const keys = () =>
      chosen.map((name) => `${this.pick('ASC', 'DESC')}(COALESCE(STR(${name}), ""))`).join(' ');
    return this.oneOf(
      () => `SELECT * ${where}`,
      () => `SELECT ${distinct} ${chosen.join(' ')} ${where}`,
      () =>
        `SELECT ${chosen[0]} (${this.aggregate()} AS ${this.newVariable()}) ${where} GROUP BY ${chosen.join(' ')} ${having()}`,
      () => `SELECT (${this.aggregate()} AS ${this.newVariable()}) ${where} ${having()}`,
      () =>
        `SELECT ${distinct} ${chosen.join(' ')} ${where} ORDER BY ${keys()} LIMIT ${this.pick(1, 2, 5)} OFFSET ${this.pick(0, 0, 1)}`,
    );
  }

  query(): string {
    const depth = this.pick(1, 2, 2, 3);
    const select = () => this.select(depth);
    return this.oneOf(
      ...[select, select, select, select, select],
      () => `SELECT * ${this.pick('FROM :g', 'FROM :h FROM NAMED :g')} { ${this.group(depth)} }`,
      () => `ASK { ${this.group(depth)} }`,
      () => `CONSTRUCT { ?x :r ?y . ?z ?w 1 } { ${this.group(depth)} }`,
    );
  }
}

export const query = fc
  .array(fc.noBias(fc.nat(27_719)), { minLength: 20, maxLength: 200, size: 'max' })
  .map((numbers) => new Writer(numbers).query());
