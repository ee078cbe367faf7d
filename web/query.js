// The SPARQL box. It asks /sparql, as any client would.
import { byId, element, setText, table } from './dom.js';
import { request } from './gateway.js';
import { counted } from './words.js';

const MOST_ROWS = 1000;
const MOST_TEXT = 200_000;
const SHORT = [
  [/^urn:retegate:property:/, 'prop:'],
  [/^urn:retegate:device:[^:]*:/, 'dev:'],
  [/^urn:retegate:(tag|stream):/, '$1:'],
  [/^urn:retegate:/, 'rg:'],
  [/^http:\/\/www\.w3\.org\/ns\/sosa\//, 'sosa:'],
  [/^http:\/\/www\.w3\.org\/1999\/02\/22-rdf-syntax-ns#/, 'rdf:'],
];

const [form, answer, note] = [byId('query'), byId('answer'), byId('query-note')];
let running;

function cell(term) {
  if (term?.type !== 'uri') return term?.type === 'bnode' ? `_:${term.value}` : (term?.value ?? '');
  const short = SHORT.reduce((text, [namespace, prefix]) => text.replace(namespace, prefix), term.value);
  return Object.assign(element('span', short), { title: term.value });
}

/** Gives what to show, and a few words on it. */
async function ask(query, signal) {
  const headers = {
    'content-type': 'application/sparql-query',
    accept: 'text/turtle, application/sparql-results+json',
  };
  const response = await request('sparql', { method: 'POST', body: query, headers, signal });
  if (response.headers.get('content-type').includes('turtle')) {
    const text = await response.text();
    const said = text.length > MOST_TEXT ? 'The beginning of a graph' : text ? 'A graph' : 'An empty graph';
    return [element('pre', text.slice(0, MOST_TEXT)), said];
  }
  const { head, results, boolean } = await response.json();
  if (!results) return [element('p', boolean ? 'Yes' : 'No'), ''];
  const { bindings } = results;
  const rows = bindings.slice(0, MOST_ROWS).map((row) => head.vars.map((name) => cell(row[name])));
  const cut = bindings.length > MOST_ROWS ? `, of which the first ${MOST_ROWS} are shown` : '';
  return [table(head.vars, rows), counted(bindings.length, 'row') + cut];
}

form.addEventListener('submit', async (event) => {
  event.preventDefault();
  running?.abort();
  const { signal } = (running = new AbortController());
  setText(note, 'Running…');
  const [shown, said] = await ask(byId('query-text').value, signal).catch((error) => [
    element('pre.error', error.message),
    'It failed',
  ]);
  if (signal.aborted) return;
  answer.replaceChildren(shown);
  answer.hidden = false;
  setText(note, said);
});

form.addEventListener('keydown', ({ key, ctrlKey, metaKey }) => {
  if (key === 'Enter' && (ctrlKey || metaKey)) form.requestSubmit();
});
