import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

// Data flows one way: each folder of src/ may import `model` and the folders listed here.
const mayImport = {
  model: [],
  rdf: [],
  sparql: ['rdf'],
  rete: ['rdf', 'sparql'],
  engine: ['rdf', 'sparql', 'rete'],
  alerts: ['rdf', 'sparql'],
  formats: ['rdf'],
  ztreamy: ['rdf'],
  sources: ['rdf', 'formats', 'transport', 'ztreamy'],
  sinks: ['rdf', 'formats', 'transport', 'ztreamy'],
  transport: [],
  store: ['rdf'],
  bringup: ['rdf', 'formats', 'transport'],
};
// Each of these may import all that come before it.
for (const folder of ['config', 'query', 'gateway', 'fleet', 'server', 'daemon', 'demo', 'cli']) {
  mayImport[folder] = Object.keys(mayImport);
}
const allFolders = Object.keys(mayImport);
// Option schemas and limits load nothing of their folder, and the configuration gathers them all.
// `fleet/setup` is the one way up: it turns a gateway's setup into a worker's.
const OPEN_TO_UPPER_FOLDERS = '(?!(options|limits)\\.js$|(?<=fleet/)setup\\.js$)';
const pureFolders = ['sparql', 'rete', 'engine'];

const layers = Object.entries(mayImport).map(([folder, allowed]) => {
  const forbidden = allFolders.filter((other) => ![folder, 'model', ...allowed].includes(other));
  const exceptions = allowed.includes('store') ? OPEN_TO_UPPER_FOLDERS : '';
  const regex = `^(\\.\\./)+(${forbidden.join('|')})/${exceptions}`;
  const patterns = forbidden.length > 0 ? [{ regex, message: 'See the table in docs/architecture.md.' }] : [];
  if (pureFolders.includes(folder)) {
    patterns.push({ regex: '^node:(?!crypto$|assert)', message: 'The engine does no I/O.' });
  }
  return { files: [`src/${folder}/**/*.ts`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
});

export default defineConfig(
  { ignores: ['dist/', 'build/', 'coverage/', '**/node_modules/'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['web/**/*.js'], languageOptions: { globals: { ...globals.browser, uPlot: 'readonly' } } },
  { files: ['**/*.ts'], extends: [typescript.configs.recommended] },
  {
    files: ['src/**/*.ts'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { eqeqeq: 'error' },
  },
  layers,
  {
    files: pureFolders.map((folder) => `src/${folder}/**/*.ts`),
    rules: {
      'no-restricted-globals': ['error', 'setTimeout', 'setInterval', 'performance', 'process'],
      'no-restricted-properties': [
        'error',
        { object: 'Date', property: 'now', message: 'Time comes in as an argument.' },
        { object: 'Math', property: 'random', message: 'Randomness comes from the seed.' },
      ],
    },
  },
);
