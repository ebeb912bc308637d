import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { atEnd } from './processes.js';

/**
 * An HTTP relay on loopback in front of `target`, which may be set later. `alter(answer, path)` may change a JSON answer
 * or give another, and `intercept(request, response)` may answer in the target's place. `requests` lists what was asked.
 */
export async function lyingRelay(target) {
  const relay = { target, requests: [], alter: undefined, intercept: undefined };
  const server = createServer(async (request, response) => {
    const { method, url } = request;
    const { host, connection, 'content-length': length, ...headers } = request.headers;
    const body = (await text(request)) || undefined;
    const forward = () => fetch(relay.target + url, { method, headers, body });
    relay.requests.push({ method, url, body });
    try {
      if (await relay.intercept?.({ url, body, forward }, response)) return;
      const answer = await forward();
      const json = await answer.json();
      const sent = (answer.ok && (await relay.alter?.(json, url))) || json;
      response.writeHead(answer.status, { 'content-type': 'application/json' }).end(JSON.stringify(sent));
    } catch {
      response.destroy();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  atEnd(() => server.close().closeAllConnections());
  relay.reset = () => Object.assign(relay, { requests: [], alter: undefined, intercept: undefined });
  return Object.assign(relay, { url: `http://127.0.0.1:${server.address().port}` });
}
