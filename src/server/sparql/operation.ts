/** The five ways in which the SPARQL 1.1 Protocol carries a query or an update. */
import type { FastifyRequest } from 'fastify';
import { overLimit } from '../../formats/format.js';
import type { FormatLimits } from '../../formats/limits.js';
import { bareType } from '../../ztreamy/event.js';
import { contentTypeOf, readBody } from '../body.js';
import { parametersOf, HttpError, refuseParameters } from '../request.js';

export interface SparqlRequest {
  readonly kind: 'query' | 'update';
  readonly text: string;
  readonly parameters: URLSearchParams;
}

const FORM = 'application/x-www-form-urlencoded';
const KINDS = ['query', 'update'] as const;

export async function readOperation(request: FastifyRequest, limits: FormatLimits): Promise<SparqlRequest> {
  const parameters = parametersOf(request);
  if (request.method === 'POST')
    for (const [name, value] of await postedParameters(request, limits)) parameters.append(name, value);
  const [operation, second] = KINDS.flatMap((kind) =>
    parameters.getAll(kind).map((text) => ({ kind, text })),
  );
  if (!operation || second) throw new HttpError(400, 'give one `query` or one `update`');
  if (operation.kind === 'update' && request.method !== 'POST')
    throw new HttpError(400, 'an update must be a POST');
  if (operation.kind === 'update')
    refuseParameters(request, ['update', 'using-graph-uri', 'using-named-graph-uri']);
  return { ...operation, parameters };
}

async function postedParameters(request: FastifyRequest, limits: FormatLimits) {
  const contentType = contentTypeOf(request.raw) ?? '';
  const type = bareType(contentType);
  const kind = KINDS.find((name) => type === `application/sparql-${name}`);
  if (!kind && type !== FORM)
    throw new HttpError(
      415,
      `Content-Type must be application/sparql-query, application/sparql-update or ${FORM}`,
    );
  if (/charset=(?!"?(?:utf-?8|us-ascii))/i.test(contentType))
    throw new HttpError(415, 'the body must be UTF-8');
  const body = await readBody(request, limits.message);
  if (!body) throw new HttpError(413, overLimit('message', 'the request is too large', limits).detail);
  return new URLSearchParams(kind ? { [kind]: body.toString() } : body.toString());
}

/** The dataset that two parameters give, or `undefined` if neither is there. */
export function datasetIn({ parameters }: SparqlRequest, defaults: string, named: string) {
  // Forms send their empty fields too.
  const [defaultGraphs, namedGraphs] = [defaults, named].map((name) =>
    parameters.getAll(name).filter(Boolean),
  );
  return defaultGraphs!.length + namedGraphs!.length > 0
    ? { defaultGraphs: defaultGraphs!, namedGraphs: namedGraphs! }
    : undefined;
}
