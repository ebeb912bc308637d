import { once } from 'node:events';
import { createServer } from 'node:net';

/** A port on loopback that was free a moment ago, for a program that cannot say which one it took. */
export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}
