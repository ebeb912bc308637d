import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { RevocationMirror } from '#client';
import { kafkaFeed } from '#kafka';
import { number, quantile, report } from '../harness.js';
import { Ledger } from '../ledger.js';
import { revocation } from '../workload.js';

/** From a revocation's acknowledgement until an open mirror holds it, proven, as seen by polling each millisecond. */
export async function propagation({ scaled, postgres, kafka }) {
  const prefix = `bench-${randomUUID()}`;
  const ledger = await Ledger.start({
    postgres,
    env: kafka && { LEDGER_KAFKA_BROKERS: kafka, LEDGER_KAFKA_PREFIX: prefix },
  });
  const { verifierKey } = ledger;
  const mirrors = { SSE: new RevocationMirror(ledger) };
  // With no URL this one cannot heal over HTTP, so only Kafka is measured.
  if (kafka)
    mirrors.Kafka = new RevocationMirror({
      verifierKey,
      source: kafkaFeed({ brokers: kafka.split(','), topic: `${prefix}.revocations` }),
    });
  else report('Kafka: not measured, since TEST_KAFKA_BROKERS is not set');

  const followers = Object.entries(mirrors).map(([name, mirror]) => ({ name, mirror, delays: [] }));
  for (const { mirror } of followers) await mirror.start().ready();
  for (let n = 0; n < scaled(1000); n++) {
    await ledger.client.transport.json('v1/records', { json: await revocation(n) });
    const acknowledged = performance.now();
    await Promise.all(
      followers.map(async ({ mirror, delays }) => {
        while (mirror.count <= n || mirror.closure) await sleep(1);
        delays.push(performance.now() - acknowledged);
      }),
    );
    await sleep(Math.random() * 20);
  }
  for (const { name, mirror, delays } of followers) {
    report(
      `${name}: median ${number(quantile(delays, 0.5))} ms, p99 ${number(quantile(delays, 0.99))} ms, of ${delays.length}`,
    );
    await mirror.stop();
  }
  await ledger.remove();
}
