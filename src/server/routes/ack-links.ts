/** The links in messages. A GET only shows a form, since mail scanners and chat previews open every link. */
import type { FastifyReply, FastifyRequest } from 'fastify';
import { escapeMarkup } from '../../model/markup.js';
import { LONGEST_REQUEST, readBody } from '../body.js';
import { addressOf } from '../guesses.js';
import { refuseParameters } from '../request.js';
import { needs } from '../rights.js';
import type { RouteGroup } from '../route.js';

const POLICY =
  "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
const STYLE =
  ':root{color-scheme:light dark}body{font:1.1rem/1.4 system-ui,sans-serif;max-width:32rem;margin:auto;padding:1rem}' +
  'p{white-space:pre-line}input,button{font:inherit;box-sizing:border-box;width:100%;padding:.7rem;margin:.4rem 0}';

type LinkRequest = FastifyRequest<{ Params: { code: string } }>;

function sendPage(
  reply: FastifyReply,
  status: number,
  heading: string,
  text: string,
  form = '',
): FastifyReply {
  return reply
    .code(status)
    .type('text/html; charset=utf-8')
    .headers({ 'content-security-policy': POLICY, 'referrer-policy': 'no-referrer' })
    .send(
      '<!doctype html><html lang="en"><meta name="viewport" content="width=device-width,initial-scale=1">' +
        `<title>${escapeMarkup(heading)}</title><style>${STYLE}</style>` +
        `<h1>${escapeMarkup(heading)}</h1><p>${escapeMarkup(text)}</p>${form}</html>`,
    );
}

export const ackLinkRoutes: RouteGroup = (app, { gateway, refused }) => {
  const longestNote = () => gateway.setup.config.limits.text;

  /** `note` is given if the person has confirmed. */
  async function answer(request: LinkRequest, reply: FastifyReply, note?: string) {
    const linked = gateway.delivery.linked(request.params.code);
    if (!linked) {
      refused('wrong link', addressOf(request), 'a link to acknowledge an alert is not one that was sent');
      return sendPage(
        reply,
        404,
        'This link does not work',
        'Check that it was copied whole. Nothing was acknowledged.',
      );
    }
    const { by, episode, title, text } = linked;
    if (!episode)
      return sendPage(
        reply,
        410,
        'Nothing to acknowledge',
        'The alarm of this link is over. A later one has its own link.',
      );
    if (episode.acknowledged) return sendPage(reply, 200, 'Acknowledged already', text);
    if (note === undefined) {
      const field = `<label>Note, if you like<input name="note" maxlength="${longestNote()}"></label>`;
      // The form's address leaves out any parameters that a mail service has added to the link.
      const action = `./${encodeURIComponent(request.params.code)}`;
      return sendPage(
        reply,
        200,
        title,
        text,
        `<form method="post" action="${escapeMarkup(action)}">${field}<button>Acknowledge</button></form>`,
      );
    }
    const { rule, id } = episode.raised;
    const [event] = gateway.acknowledge({ rule: rule!, episode: id, by, note: note || undefined });
    await gateway.committed();
    return sendPage(reply, 200, 'Acknowledged', event?.message ?? '');
  }

  const options = needs('nothing', { anySite: true });
  app.get('/ack/:code', options, (request: LinkRequest, reply) => answer(request, reply));
  app.post('/ack/:code', options, async (request: LinkRequest, reply) => {
    refuseParameters(request);
    // Only somebody who has a link may take up room for uploads.
    const body = gateway.delivery.linked(request.params.code) && (await readBody(request, LONGEST_REQUEST));
    const note = new URLSearchParams(body?.toString()).get('note') ?? '';
    return answer(request, reply, note.trim().slice(0, longestNote()));
  });
};
