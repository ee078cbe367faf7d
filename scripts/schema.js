// Writes what is derived from the configuration's schema: the JSON Schema for editors, and the manual's table of limits.
// Build first.
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { format, resolveConfig } from 'prettier';
import { allLimits, defaultText } from '../dist/config/limits.js';
import { jsonSchema } from '../dist/config/schema.js';

const inProject = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

async function writeFormatted(filepath, text) {
  writeFileSync(filepath, await format(text, { ...(await resolveConfig(filepath)), filepath }));
}

await writeFormatted(inProject('config/retegate.schema.json'), JSON.stringify(jsonSchema()));

const rows = [
  ['key', 'default', 'what it bounds'],
  ['---', '---', '---'],
  ...Object.entries(allLimits).map(([key, limit]) => [`\`${key}\``, defaultText(limit), limit.means]),
];
const table = rows.map((cells) => `| ${cells.join(' | ')} |\n`).join('');
const page = inProject('docs/reference/limits.md');
await writeFormatted(
  page,
  readFileSync(page, 'utf8').replace(/(?:^\|.*\n)+/m, () => table),
);
