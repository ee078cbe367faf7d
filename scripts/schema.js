// Writes the configuration's JSON Schema, for editors. Build first.
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { format, resolveConfig } from 'prettier';
import { jsonSchema } from '../dist/config/schema.js';

const filepath = fileURLToPath(new URL('../config/retegate.schema.json', import.meta.url));
const options = { ...(await resolveConfig(filepath)), filepath };
writeFileSync(filepath, await format(JSON.stringify(jsonSchema()), options));
