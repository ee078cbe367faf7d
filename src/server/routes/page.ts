import { readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { HttpError } from '../request.js';
import type { Routes } from '../route.js';

const WEB = new URL('../../../web/', import.meta.url);

const TYPES: Readonly<Record<string, string>> = {
  html: 'text/html; charset=utf-8',
  js: 'text/javascript; charset=utf-8',
  css: 'text/css; charset=utf-8',
  svg: 'image/svg+xml',
};

/** Trusted Types makes the browser itself refuse to take any string for markup. */
const POLICY =
  "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; " +
  "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

async function sendFile(name: string, reply: FastifyReply): Promise<FastifyReply> {
  const missing = new HttpError(404, 'the page has no such file');
  const ofPlot = /^uPlot\.(?:iife\.min\.js|min\.css)$/.test(name);
  if (!ofPlot && !/^[a-z-]+\.(?:html|js|css|svg)$/.test(name)) throw missing;
  const path = ofPlot ? createRequire(import.meta.url).resolve(`uplot/dist/${name}`) : new URL(name, WEB);
  const content = await readFile(path).catch(() => Promise.reject(missing));
  return reply
    .headers({ 'content-security-policy': POLICY, 'referrer-policy': 'same-origin' })
    .type(TYPES[name.split('.').at(-1)!]!)
    .send(content);
}

/** The page's own files hold nothing of the gateway's, so they need no token: it is the page that asks for one. */
export const pageRoutes: Routes = (app) => {
  const open = { config: { token: 'never' } } as const;
  app.get('/', open, (_request, reply) => sendFile('index.html', reply));
  app.get('/api/v1/page/:file', open, ({ params }: FastifyRequest<{ Params: { file: string } }>, reply) =>
    sendFile(params.file, reply),
  );
};
