import type { FastifyRequest } from 'fastify';
import Negotiator from 'negotiator';
import type { Gateway } from '../../gateway/gateway.js';
import { parseDuration } from '../../model/duration.js';
import { A_RANGE, parseRange } from '../../model/range.js';
import { didYouMean } from '../../model/suggestion.js';
import { QueryStopped } from '../../query/runner.js';
import { dateOf } from '../../rdf/calendar.js';
import { periodOf } from '../../report/period.js';
import { PAGE_POLICY, REPORT_FORMATS, type ReportChoice, type ReportFormat } from '../../report/request.js';
import { HttpError, parametersOf, Refused, timeIn, whileConnected } from '../request.js';
import { needs } from '../rights.js';
import type { RouteGroup } from '../route.js';

const PARAMETERS = ['month', 'since', 'until', 'device', 'property', 'range', 'gap', 'format'];
const FORMATS = Object.keys(REPORT_FORMATS) as ReportFormat[];

/** What `retegate report` prints. It is made in a thread, from the last commit. */
export const reportRoutes: RouteGroup = (app, { gateway }) => {
  app.get('/report', needs('view'), async (request, reply) => {
    const [choice, format] = [choiceIn(parametersOf(request), gateway), formatOf(request)];
    const [text] = await gateway.reports.make(choice, [format], whileConnected(reply)).catch((error) => {
      throw error instanceof QueryStopped ? new Refused(503, 'query stopped', error.message) : error;
    });
    const name = `report-${dateOf(choice.period.from, gateway.setup.config.timezone)}.csv`;
    if (format === 'csv') void reply.header('content-disposition', `attachment; filename="${name}"`);
    return reply
      .header('content-security-policy', `${PAGE_POLICY}; frame-ancestors 'none'`)
      .type(`${REPORT_FORMATS[format]}; charset=utf-8`)
      .send(text);
  });
};

function choiceIn(parameters: URLSearchParams, gateway: Gateway): ReportChoice {
  // A mistyped `range` would give a report with no excursions, which reads as good news.
  for (const name of parameters.keys())
    if (!PARAMETERS.includes(name))
      throw new HttpError(
        400,
        `a report has no parameter ${JSON.stringify(name)}${didYouMean(name, PARAMETERS)}`,
      );
  const parsed = <Result>(name: string, parse: (text: string) => Result | undefined, expected: string) => {
    const text = parameters.get(name);
    const result = text ? parse(text) : undefined;
    if (text && !result) throw new HttpError(400, `\`${name}\` must be ${expected}`);
    return result;
  };
  const patterns = (name: string) => {
    const given = parameters.getAll(name).filter(Boolean);
    return given.length > 0 ? given : undefined;
  };
  const [since, until] = ['since', 'until'].map((name) => timeIn(parameters, name, gateway));
  const month = parameters.get('month') || undefined;
  return {
    period: periodOf({ month, since, until }, gateway.time.peek(), gateway.setup.config.timezone),
    devices: patterns('device'),
    properties: patterns('property'),
    range: parsed('range', parseRange, A_RANGE),
    gap: parsed('gap', parseDuration, 'a duration such as 30m'),
  };
}

function formatOf(request: FastifyRequest): ReportFormat {
  const named = parametersOf(request).get('format');
  const types = Object.values(REPORT_FORMATS);
  const accepted = new Negotiator(request).mediaType(types.map((type) => `${type}; charset=utf-8`));
  const format = FORMATS.find((one) => (named ? one === named : accepted?.startsWith(REPORT_FORMATS[one])));
  if (format) return format;
  throw named
    ? new HttpError(400, `\`format\` must be one of ${FORMATS.join(', ')}`)
    : new HttpError(406, `Accept names none of ${types.join(', ')}`);
}
