// Asks for a status 200 times a second, whether or not earlier answers have come, and reports each delay in ms.
import { once } from 'node:events';
import { Agent, get } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { parentPort, workerData } from 'node:worker_threads';

const { url, headers, chains, seconds, waits } = workerData;
const agent = new Agent({ keepAlive: true });

async function ask() {
  const start = performance.now();
  const [response] = await once(
    get(`${url}/v1/status/leaf-${Math.floor(Math.random() * chains)}`, { headers, agent }),
    'response',
  );
  await once(response.resume(), 'end');
  if (response.statusCode !== 200) throw new Error(`status was answered ${response.statusCode}`);
  return performance.now() - start;
}

// A receiver keeps its connections open, and a server that is in use has compiled its code.
for (let round = 0; round < 20; round++) await Promise.all(Array.from({ length: 16 }, ask));

if (waits) {
  parentPort.postMessage('ready');
  await once(parentPort, 'message');
}

const delays = [];
for (const end = performance.now() + seconds * 1000; performance.now() < end; await sleep(5))
  delays.push(ask());
parentPort.postMessage(await Promise.all(delays));
agent.destroy();
