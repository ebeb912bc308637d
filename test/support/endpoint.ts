import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { atEnd } from './processes.js';

/**
 * A webhook's endpoint on loopback, which keeps what it is sent. `answer` gives each request's status, or nothing if
 * it deals with the response itself. A test may replace it at any time.
 */
export async function openEndpoint(answer = () => 204) {
  const endpoint = { answer, requests: [], accepted: [], connections: 0 };
  const server = createServer(async (request, response) => {
    const body = await text(request).catch(() => undefined);
    if (body === undefined) return;
    const { url, headers } = request;
    const received = { url, headers, body, id: headers['webhook-id'], ...JSON.parse(body) };
    endpoint.requests.push(received);
    const status = await endpoint.answer(received, response);
    if (typeof status !== 'number') return;
    if (status < 300) endpoint.accepted.push(received);
    response.writeHead(status).end();
  });
  server.on('connection', () => endpoint.connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => server.close().closeAllConnections();
  atEnd(close);
  const { port } = server.address();
  return Object.assign(endpoint, { port, url: `http://127.0.0.1:${port}/hook`, close });
}
