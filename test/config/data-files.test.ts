import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, it } from 'vitest';
import { readRdfFile, resolveLoads } from '../../src/config/data-files.js';
import { toNQuads } from '../../src/rdf/nquads.js';
import { parseUpdate } from '../../src/sparql/syntax/parse.js';
import { folderWith } from '../support/daemon.js';

const read = (name, content) => readRdfFile(join(folderWith({ [name]: content }), name));
const rdfXml = (body) =>
  `<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:x="urn:x:">\n${body}\n</rdf:RDF>\n`;
const DESCRIPTION = '<rdf:Description rdf:about="urn:x:s"><x:p xml:lang="de">Kühl</x:p></rdf:Description>';
const TRIPLE = '<urn:x:s> <urn:x:p> "Kühl"@de';

it.each([
  ['a.ttl', '@prefix x: <urn:x:> .\nx:s x:p "Kühl"@de .', ''],
  ['a.NT', `${TRIPLE} .\n`, ''],
  ['a.trig', `<urn:x:g> {\n${TRIPLE} }`, ' <urn:x:g>'],
  ['a.nq', `${TRIPLE} <urn:x:g> .`, ' <urn:x:g>'],
  ['a.rdf', `${rdfXml(DESCRIPTION)}<!-- end -->`, ''],
  ['a.jsonld', '{"@id": "x:s",\n"x:p": "Kühl", "@context": {"x": "urn:x:", "@language": "de"}}', ''],
])('reads %s, also as Windows saves it', async (name, text, graph) => {
  const windows = `\uFEFF${text.replaceAll('\n', '\r\n')}`;
  for (const content of [text, windows, Buffer.from(windows, 'utf16le')]) {
    expect(toNQuads(await read(name, content))).toBe(`${TRIPLE}${graph} .\n`);
  }
});

it.each([
  ['ISO-8859-1', 'K\xfchl', 'Kühl'],
  ['windows-1252', '\x80', '€'],
  ['ISO-8859-2', '\xe8', 'č'],
])('reads RDF/XML that declares %s', async (encoding, written, meant) => {
  const text = `<?xml version="1.0" encoding="${encoding}"?>${rdfXml(DESCRIPTION.replace('Kühl', written))}`;
  const quads = await read('a.rdf', Buffer.from(text, 'latin1'));
  expect(toNQuads(quads)).toBe(`${TRIPLE.replace('Kühl', meant)} .\n`);
});

it.each([
  ['a.ttl', '<s> <p> 1 .\n<s> x:p 2 .', /a\.ttl:2:5: .*"x:"/],
  ['a.ttl', '<s> <p> 1 .\n\n<s> <p> "open', /a\.ttl:3:\d+: /],
  ['a.ttl', '<s> <p> <<( <s> <p> 1 )>> .', /a\.ttl.*quoted triple/],
  ['a.rdf', rdfXml('<rdf:Description></x:p>'), /a\.rdf:2:\d+: /],
  ['a.rdf', rdfXml(DESCRIPTION).replace('</rdf:RDF>', ''), /a\.rdf:2:\d+: the XML ends before/],
  ['a.jsonld', '{\n"@id": "urn:s",\n}', /a\.jsonld:3:1: /],
  [
    'a.jsonld',
    '{\n"@context": "http://127.0.0.1:9/context"}',
    /a\.jsonld:2:\d+: .*remote contexts are not fetched/,
  ],
  ['a.txt', '', /must end in one of \.ttl/],
])('says where %s is wrong: %j', async (name, content, message) => {
  await expect(read(name, content)).rejects.toMatchObject({
    name: 'Problem',
    message: expect.stringMatching(message),
  });
});

describe('blank nodes', () => {
  const TEXT = '[] <p> [ <q> 1 ] . [] <p> [ <q> 1 ] . _:a <r> _:a .';
  const labels = async (name, text) => [
    ...new Set((await read(name, text)).map(([subject]) => subject.value)),
  ];

  it('stay apart, with the same labels in any folder', async () => {
    const first = await labels('a.ttl', TEXT);
    expect(first).toHaveLength(5);
    expect(await labels('a.ttl', TEXT)).toEqual(first);
  });

  it('keep their labels when something else in the file changes', async () => {
    expect(await labels('a.ttl', `[] <new> 2 .\n${TEXT}`)).toEqual(
      expect.arrayContaining(await labels('a.ttl', TEXT)),
    );
  });

  it('differ between files', async () => {
    expect(new Set([...(await labels('a.ttl', TEXT)), ...(await labels('b.ttl', TEXT))]).size).toBe(10);
  });
});

describe('LOAD', () => {
  const load = (text, folder) => resolveLoads(parseUpdate(text, { file: 'update', prefixes: {} }), folder);

  it('takes a relative name or a file: IRI', async () => {
    const folder = folderWith({ 'my site.ttl': `${TRIPLE} .` });
    const request = await load(
      `LOAD <my%20site.ttl> ; LOAD <${pathToFileURL(join(folder, 'my site.ttl'))}> INTO GRAPH <urn:g>`,
      folder,
    );
    expect(request.map(({ inserts }) => toNQuads(inserts))).toEqual([
      `${TRIPLE} .\n`,
      `${TRIPLE} <urn:g> .\n`,
    ]);
  });

  it('fetches nothing, and under SILENT skips what it cannot read', async () => {
    const folder = folderWith();
    await expect(load('LOAD <http://127.0.0.1:9/a.ttl>', folder)).rejects.toThrow('only local files');
    await expect(load('LOAD <gone.ttl>', folder)).rejects.toThrow('no such file');
    expect(await load('LOAD SILENT <gone.ttl> ; CLEAR ALL', folder)).toMatchObject([{ kind: 'clear' }]);
  });
});
