import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { sampleProposal, startService } from '../support/approvals.js';
import { receipt } from '../support/cast.js';
import { openEndpoint } from '../support/endpoint.js';
import { shopOn } from '../support/gateway.js';
import { openProvider } from '../support/identity-provider.js';
import { start } from '../support/in-process.js';
import { newPlace } from '../support/ledger.js';
import { freePort } from '../support/free-port.js';
import { eventually, launch, tempDir, tempFile } from '../support/processes.js';

const read = (file) => readFileSync(file, 'utf8');
const rules = parse(read('infra/alerts.yml')).groups.flatMap((group) => group.rules);

test('promtool accepts the config, and each alert fires for its fault and not otherwise', async () => {
  for (const args of [
    ['check', 'config', 'infra/prometheus.yml'],
    ['test', 'rules', 'test/services/alerts.yml'],
  ])
    expect(await launch('promtool', args).done).toMatchObject({ code: 0, stderr: '' });
  const cases = read('test/services/alerts.yml');
  expect(rules.filter(({ alert }) => !cases.includes(`"${alert}"`))).toEqual([]);
});

test('Prometheus is pointed at the metrics port of each service in the compose file', () => {
  const { services } = parse(read('docker-compose.yml'));
  const portOf = ({ command = [], environment }) =>
    environment.LEDGER_METRICS_PORT ?? command[command.indexOf('--metrics-port') + 1];
  expect(
    parse(read('infra/prometheus.yml')).scrape_configs.map((job) => job.static_configs[0].targets),
  ).toEqual(['ledger', 'approvals', 'gateway'].map((name) => [`${name}:${portOf(services[name])}`]));
});

test('scraping the three services gives data for every panel, and for every metric that a rule names', async () => {
  const ports = { ledger: await freePort(), approvals: await freePort(), gateway: await freePort() };
  const endpoint = await openEndpoint();
  const provider = await openProvider({});
  const ledger = await start({
    ...(await newPlace()),
    LEDGER_METRICS_PORT: String(ports.ledger),
    LEDGER_KAFKA_BROKERS: process.env.TEST_KAFKA_BROKERS,
    LEDGER_KAFKA_PREFIX: `monitoring-${ports.ledger}`,
    LEDGER_WEBHOOK_ALLOW: '127.0.0.1',
    LEDGER_RETENTION_DAYS: '2555',
    LEDGER_OIDC_ISSUER: provider.url,
    LEDGER_OIDC_AUDIENCE: 'https://ledger.example',
    LEDGER_OIDC_MAPPING: tempFile('rules: [{ when: { groups: admins }, roles: [admin], parties: all }]'),
  });
  await ledger.client.webhooks.create({ url: endpoint.url, events: ['violation'] });

  const approvals = await startService({
    ledger,
    metricsPort: ports.approvals,
    webhookUrl: endpoint.url,
    webhookSecret: `whsec_${Buffer.alloc(32, 1).toString('base64')}`,
    webhookAllow: '127.0.0.1',
  });
  await (await approvals.agent()).approvals.propose(sampleProposal(await approvals.person('carol')));
  const shop = await shopOn(ledger);
  const gateway = await shop.start(await shop.configure(), { metricsPort: ports.gateway });
  const envelope = await (await shop.grant()).order(30);
  await gateway.send(envelope);
  // A series with labels exists only once there is something to count: a refusal by each service, and a finding.
  await gateway.send(envelope, { path: '/unlisted' });
  for (const service of [ledger, approvals]) await service.http('/metrics', { token: 'wrong' });
  await ledger.load({}, await receipt({ ...envelope, nonce: 'never sent' }, shop.shop));

  const scrape_configs = Object.entries(ports).map(([job_name, port]) => ({
    job_name,
    static_configs: [{ targets: [`127.0.0.1:${port}`] }],
  }));
  const address = `127.0.0.1:${await freePort()}`;
  launch('prometheus', [
    `--config.file=${tempFile(JSON.stringify({ global: { scrape_interval: '1s' }, scrape_configs }))}`,
    `--storage.tsdb.path=${tempDir()}`,
    `--web.listen-address=${address}`,
  ]);

  const panels = JSON.parse(read('infra/grafana/dashboard.json')).panels.flatMap(
    ({ targets = [] }) => targets,
  );
  const queries = [
    ...panels.map(({ expr }) => expr.replace('$__rate_interval', '1m').replaceAll('$', '')),
    ...rules.flatMap(({ expr }) => expr.match(/hacp_\w+(\{.*?\})?/g) ?? []),
  ];
  expect(queries.length).toBeGreaterThan(50);
  await eventually(async () => {
    const empty = [];
    for (const query of new Set(queries)) {
      const answer = await fetch(`http://${address}/api/v1/query?${new URLSearchParams({ query })}`);
      const { result } = (await answer.json()).data;
      if (!result.some(({ value }) => value[1] !== 'NaN')) empty.push(query);
    }
    expect(empty).toEqual([]);
  });
});
