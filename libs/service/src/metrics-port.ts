import { once } from 'node:events';
import { createServer } from 'node:http';
import { METRICS_TYPE, type Collectors } from './collectors.js';

interface Address {
  host: string;
  metricsPort?: number;
}

/**
 * Serves `/metrics` on a port of its own, if one is set, so that Prometheus needs no admin token. Gives the function
 * that closes it.
 */
export async function serveMetrics(
  collectors: Collectors,
  { host, metricsPort }: Address,
  badSetting: (setting: 'metricsPort', why: string) => Error,
): Promise<() => void> {
  if (metricsPort === undefined) return () => {};
  const server = createServer(({ url }, response) => {
    if (url !== '/metrics') response.writeHead(404).end();
    else
      void collectors
        .text()
        .then((text) => response.writeHead(200, { 'content-type': METRICS_TYPE }).end(text));
  }).listen(metricsPort, host);
  await once(server, 'listening').catch(({ code }: NodeJS.ErrnoException) => {
    throw badSetting('metricsPort', `cannot listen on ${metricsPort} (${code})`);
  });
  return () => server.close().closeAllConnections();
}
