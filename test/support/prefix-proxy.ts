import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { atEnd } from './processes.js';

/** An HTTP proxy on loopback that serves `target`, once that is set, under a path. It keeps the requests that it is sent. */
export async function prefixProxy(prefix) {
  const server = createServer((near, response) => {
    const { url, method, headers } = near;
    proxy.requests.push({ url, headers });
    if (!url.startsWith(`${prefix}/`)) return void response.writeHead(404).end();
    const far = request(proxy.target + url.slice(prefix.length), { method, headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    near.pipe(far.on('error', () => response.destroy()));
    response.on('close', () => far.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const cutOff = () => server.closeAllConnections();
  atEnd(() => (server.close(), cutOff()));
  const proxy = { url: `http://127.0.0.1:${server.address().port}${prefix}`, requests: [], cutOff };
  return proxy;
}
