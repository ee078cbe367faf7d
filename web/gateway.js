// Talking to the gateway. URLs are relative, so that a proxy may serve the page under a path.

const RETRY = 2000;
/** Beyond the time that an update promises for the next. */
const PATIENCE = 6000;

/** Throws an error with the gateway's own words, and its `status`, unless the request succeeds. */
export async function request(url, options) {
  const response = await fetch(url, options).catch((error) => {
    throw error.name === 'AbortError' ? error : new Error('The gateway does not answer.');
  });
  if (response.ok) return response;
  const { error = `HTTP ${response.status}` } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(error), { status: response.status });
}

export async function get(route, parameters = {}, signal) {
  return (await request(`api/v1/${route}?${new URLSearchParams(parameters)}`, { signal })).json();
}

export const post = (route, body, headers) =>
  request(`api/v1/${route}`, { method: 'POST', body: JSON.stringify(body), headers });

/**
 * Follows the gateway's updates while the page is visible, and connects again for as long as it takes. `update` is
 * told whether it is the first of a connection, before which some were missed. Returns a function that connects now.
 */
export function follow({ update, lost, locked }) {
  let source;
  let timer;

  function disconnect() {
    clearTimeout(timer);
    source?.close();
    source = undefined;
  }

  async function failed() {
    disconnect();
    // An EventSource does not tell why it failed.
    const signal = AbortSignal.timeout(RETRY);
    const refusal = await request('api/v1/status', { signal }).catch((error) => error);
    if (source) return;
    if (refusal.status === 401 || refusal.status === 403) return locked();
    lost();
    timer = setTimeout(connect, RETRY);
  }

  /** A network that is gone closes no connection: it only falls silent. */
  function expectWithin(delay) {
    clearTimeout(timer);
    timer = setTimeout(failed, delay + PATIENCE);
  }

  function connect() {
    disconnect();
    // A browser allows one site few connections, and tabs in the background would use them up.
    if (document.hidden) return;
    let first = true;
    source = new EventSource('api/v1/live');
    source.onerror = failed;
    source.onmessage = ({ data }) => {
      const message = JSON.parse(data);
      expectWithin(message.next);
      update(message, first);
      first = false;
    };
    expectWithin(0);
  }

  document.addEventListener('visibilitychange', connect);
  connect();
  return connect;
}
