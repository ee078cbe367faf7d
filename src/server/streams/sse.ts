/** What the streams and the web page's feed share of Server-Sent Events. */

export const SSE_TYPE = 'text/event-stream';
export const SSE_KEEP_ALIVE = Buffer.from(':\n\n');
