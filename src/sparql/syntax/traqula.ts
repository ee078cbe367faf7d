// eslint-disable-next-line no-restricted-imports -- It loads code, and reads nothing else.
import { createRequire } from 'node:module';
import type * as Core from '@traqula/core';
import type * as Parser from '@traqula/parser-sparql-1-1';
import type * as Rules from '@traqula/rules-sparql-1-1';

export type Traqula = ReturnType<typeof loadTraqula>;

/**
 * Loads Traqula when the first text is parsed. With its parser built it takes 5 MB, which a command that parses nothing
 * is spared. It uses `require` because the engine is synchronous, and may have to parse a stored rule.
 */
export function loadTraqula() {
  const require = createRequire(import.meta.url);
  const { createToken, ParserBuilder } = require('@traqula/core') as typeof Core;
  const { sparql11ParserBuilder } = require('@traqula/parser-sparql-1-1') as typeof Parser;
  const { AstFactory, gram, lex } = require('@traqula/rules-sparql-1-1') as typeof Rules;
  return { createToken, ParserBuilder, sparql11ParserBuilder, AstFactory, gram, lex };
}
