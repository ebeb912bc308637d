import { readFileSync } from 'node:fs';
import { openEndpoint } from '../../support/endpoint.js';
import { start } from '../../support/in-process.js';
import { newPlace } from '../../support/ledger.js';

test('every metric that the alert rules name is exported', async () => {
  const { url, port } = await openEndpoint();
  // A replica with only this role reports on Kafka and on webhooks, and connects to neither.
  const ledger = await start({
    ...(await newPlace()),
    LEDGER_ROLES: 'audit',
    LEDGER_KAFKA_BROKERS: `127.0.0.1:${port}`,
    LEDGER_WEBHOOK_ALLOW: '127.0.0.1',
  });
  await ledger.client.webhooks.create({ url, events: ['violation'] });
  const series = (await ledger.http('/metrics')).text
    .split('\n')
    .filter((line) => /^\w.* [\d.]+$/.test(line));

  const selectors = [
    ...readFileSync('infra/alerts.yml', 'utf8').matchAll(/(hacp_ledger_\w+)(?:\{(.*?)\})?/g),
  ];
  const missing = selectors.filter(
    ([, name, label = '']) => !series.some((line) => line.split(/[{ ]/)[0] === name && line.includes(label)),
  );
  expect(selectors.length).toBeGreaterThan(10);
  expect(missing.map(([selector]) => selector)).toEqual([]);
});
