import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { atEnd } from './processes.js';

/** A TCP relay on loopback in front of a URL's port. It can stall, like a network that drops everything. */
export async function relay(target) {
  const url = new URL(target);
  const { port } = url;
  const sockets = new Set();
  let stalled = false;
  const server = createServer((near) => {
    const far = connect(port, '127.0.0.1');
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from.setNoDelay());
      from.on('data', (data) => stalled || to.write(data)).on('error', () => undefined);
      from.on('close', () => (sockets.delete(from), to.destroy()));
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const dropAll = () => sockets.forEach((socket) => socket.destroy());
  atEnd(() => (dropAll(), server.close()));
  url.port = server.address().port;
  return { url: url.href, stall: () => (stalled = true), mend: () => ((stalled = false), dropAll()) };
}
