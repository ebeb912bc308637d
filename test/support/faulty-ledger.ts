import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { atEnd } from './processes.js';

/**
 * An HTTP proxy on loopback in front of a test's ledger. `fault` is given each call, and may give a problem to answer
 * with. With `afterwards`, the ledger gets the call all the same, as when only its answer is lost.
 */
export async function faultyLedger({ url }) {
  const proxy = { fault: () => undefined, calls: [] };
  const server = createServer(async (request, response) => {
    const call = { method: request.method, path: request.url, body: await text(request) };
    const { afterwards, ...problem } = (await proxy.fault(call)) ?? {};
    const { authorization, 'content-type': type } = request.headers;
    const headers = { ...(authorization && { authorization }), ...(type && { 'content-type': type }) };
    try {
      if (!problem.status || afterwards) {
        proxy.calls.push(call);
        const answer = await fetch(url + call.path, {
          method: call.method,
          body: call.body || undefined,
          headers,
        });
        const body = await answer.text();
        if (!problem.status) return response.writeHead(answer.status).end(body);
      }
      response
        .writeHead(problem.status)
        .end(JSON.stringify({ title: 'Fault', detail: 'a test', ...problem }));
    } catch {
      response.destroy();
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  atEnd(() => server.close().closeAllConnections());
  return Object.assign(proxy, { url: `http://127.0.0.1:${server.address().port}` });
}
