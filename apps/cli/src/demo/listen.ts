import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';

export interface Closable {
  close(): Promise<void> | void;
}

/** Serves on a free loopback port until `started` is closed, and gives the address. */
export async function listen(listener: RequestListener, started: Closable[]): Promise<string> {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  started.push({ close: () => server.close().closeAllConnections() });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
