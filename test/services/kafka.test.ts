import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import kafkajs from 'kafkajs';
import { everyItem, RevocationMirror } from '#client';
import { Broker, kafkaFeed } from '#kafka';
import { keyPair } from '#key-pair';
import { finishKeyRotation, loadConfig, rotateKey } from '#ledger';
import { act, party, receipt, revoke, story, usd } from '../support/cast.js';
import { ask, reject } from '../support/coop.js';
import { outcome, reservation } from '../support/extensions.js';
import { newPlace, serve } from '../support/ledger.js';
import { required } from '../support/postgres.js';
import { atEnd, cli, eventually, launch, tempFile } from '../support/processes.js';
import { loadTest } from '../support/quick.js';

const brokers = required('TEST_KAFKA_BROKERS').split(',');
const prefix = `test-${randomUUID()}`;
const topics = { records: `${prefix}.records`, dlq: `${prefix}.records.dlq`, feed: `${prefix}.revocations` };
const broker = new Broker({ brokers });
atEnd(() => broker.close());

const isReady = (server, status) =>
  eventually(async () => expect((await server.http('/readyz')).json.status).toBe(status));
const service = async (action) =>
  expect(await launch('infra/services.sh', [action, 'kafka']).done).toMatchObject({ code: 0 });
const produce = (values) =>
  eventually(() =>
    broker.send(
      topics.records,
      values.map((value) => ({ value })),
    ),
  );

let ledger = await serve({
  ...(await newPlace('postgres')),
  LEDGER_KAFKA_BROKERS: brokers.join(),
  LEDGER_KAFKA_PREFIX: prefix,
});
const cast = await story();
await ledger.load(cast);
await isReady(ledger, 'ok');
const envelope = await act(cast.child, cast.sub);
const receipts = (count, verifier = cast.airline) =>
  Promise.all(Array.from({ length: count }, () => receipt(envelope, verifier)));
const asJson = (records) => records.map((record) => JSON.stringify(record));

async function expectLoggedOnce(records) {
  await eventually(
    async () =>
      expect((await ledger.http('/metrics')).text).toContain('\nhacp_ledger_kafka_consumer_lag_messages 0\n'),
    90_000,
  );
  const wanted = new Set(records.map(({ id }) => id));
  const logged = [];
  for await (const { id } of everyItem((page) => ledger.client.search({ kind: 'receipt', ...page })))
    if (wanted.has(id)) logged.push(id);
  expect(logged.sort()).toEqual([...wanted].sort());
}

async function readAll(topic) {
  const groupId = randomUUID();
  const total = (await broker.backlog(topic, groupId)).reduce((sum, { from, to }) => sum + to - from, 0);
  const [messages, done] = [[], new AbortController()];
  const handle = async (some) => (messages.push(...some) >= total && done.abort(), some.length);
  if (total > 0) await broker.consume({ topic, groupId, commit: false, signal: done.signal, handle });
  return messages;
}

const seqsOnTopic = async () =>
  [...new Set((await readAll(topics.feed)).map(({ key }) => String(key)))].filter(
    (key) => key !== 'freshness',
  );

test("Kafka's own producer is understood in every codec", async () => {
  const records = await receipts(1000);
  const args = [
    '-cp',
    '.services/kafka/*',
    'test/services/Produce.java',
    brokers.join(),
    topics.records,
    tempFile(asJson(records).join('\n')),
    'snappy,lz4,zstd,gzip',
  ];
  expect(await launch('java', args).done).toMatchObject({ code: 0 });
  await expectLoggedOnce(records);
});

test('what transactional producers abort is never logged, however they interleave, and the lag returns to 0', async () => {
  const [committed, aborted] = [await receipts(4), await receipts(8)];
  const [good, bad] = [asJson(committed), asJson(aborted)];
  const script = [
    // The outer transaction ends last, so the broker lists it after the inner one.
    [`a ${bad[0]}`, `b ${bad[1]}`, `c ${good[0]}`, `a ${bad[2]}`, 'b abort', 'c commit', 'a abort'],
    [`a ${good[1]}`, `b ${bad[3]}`, `c ${bad[4]}`, `b ${bad[5]}`, 'c abort', `c ${good[2]}`, 'b abort'],
    [`b ${good[3]}`, 'a commit', 'b commit', 'c commit', `a ${bad[6]}`, `a ${bad[7]}`],
  ].flat();
  const transact = async (steps) => {
    const args = ['test/services/Transact.java', brokers.join(), topics.records, tempFile(steps.join('\n'))];
    expect(await launch('java', ['-cp', '.services/kafka/*', ...args]).done).toMatchObject({ code: 0 });
    await expectLoggedOnce(committed);
  };
  await transact([...script, 'a abort']);
  // By now the consumer is idle, so this one comes as a batch with nothing to deliver.
  await transact([`a ${bad[0]}`, 'a abort']);
  for (const { id } of aborted) expect((await ledger.http(`/v1/records/${id}`)).status).toBe(404);
});

test('Co-Op entries are taken by session, and an erased session leaves no text among the dead letters', async () => {
  const send = (key, entry) => broker.send(`${prefix}.coop`, [{ key, value: JSON.stringify(entry) }]);
  await send('trip', ask('q'));
  await send('trip', reject('q', 'No.'));
  await eventually(async () =>
    expect((await ledger.client.interactions()).items).toMatchObject([
      { session: 'trip', correction: 'No.' },
    ]),
  );
  await ledger.client.eraseSession('trip');
  await send('trip', reject('q', 'Never.'));
  await eventually(async () => {
    const letters = await readAll(`${prefix}.coop.dlq`);
    expect(letters.map(({ headers, value }) => [String(headers.code), String(value)])).toEqual([
      ['SESSION_ERASED', ''],
    ]);
  });
});

test('bad messages become dead letters with their cause, and are replayed once their key is registered', async () => {
  const newcomer = party('newcomer');
  const [early, good] = [await receipts(2, newcomer), await receipts(1)];
  await produce(['not json', null, Buffer.of(0xff), 'x'.repeat(900_000), ...asJson([...early, ...good])]);
  await expectLoggedOnce(good);
  const letters = await readAll(topics.dlq);
  expect(letters.map(({ headers }) => String(headers.code)).sort()).toEqual([
    ...Array(3).fill('MALFORMED_JSON'),
    'TOO_LARGE',
    'UNKNOWN_KEY',
    'UNKNOWN_KEY',
  ]);

  await ledger.register([newcomer]);
  async function replay() {
    const { stdout, stderr } = await cli(['replay-dead-letters', '--json'], { env: ledger.env });
    expect(stderr).toBe('');
    return JSON.parse(stdout);
  }
  expect(await replay()).toEqual({ replayed: 5, skipped: 2 });
  await expectLoggedOnce(early);

  // As when Kafka expires the offsets of an idle group.
  const admin = new kafkajs.Kafka({ brokers, logLevel: 0 }).admin();
  await admin.deleteGroups([`${prefix}.ledger.replay`]).finally(() => admin.disconnect());
  expect(await replay()).toEqual({ replayed: 3, skipped: 0 });

  const env = { ...ledger.env, LEDGER_KAFKA_PREFIX: 'mistyped' };
  expect(await cli(['replay-dead-letters'], { env })).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/LEDGER_KAFKA_PREFIX.*no topic mistyped\.records\.dlq/),
  });
});

test('an outcome from the topic gives back once, and a reservation there is a dead letter', async () => {
  const own = await story({ constraints: { maxUses: 5 } });
  await ledger.load(own);
  const [kept, failed, stray] = await Promise.all([1, 2, 3].map(() => act(own.child, own.sub)));
  for (const each of [kept, failed]) await ledger.client.reserve(each, await reservation(each, own.airline));
  const [first, second] = [
    await outcome(failed, own.airline, 'FAILED'),
    await outcome(failed, own.airline, 'FAILED'),
  ];
  const last = await receipts(1);
  await produce(asJson([first, first, second, stray, await reservation(stray, own.airline), ...last]));
  await expectLoggedOnce(last);
  expect((await ledger.client.usage(own.decision.id)).used.uses).toBe(1);
  expect((await readAll(topics.dlq)).map(({ headers }) => String(headers.code))).toContain(
    'TYPE_NOT_SUPPORTED',
  );
});

test('with the broker and the ledger each restarted midway, each Receipt is logged once and the feed has no gap', async () => {
  const mirror = new RevocationMirror({
    verifierKey: ledger.verifierKey,
    source: kafkaFeed({ brokers, topic: topics.feed }),
  }).start();
  atEnd(() => mirror.stop());
  await mirror.ready();
  const records = await receipts(1800);
  const producing = (async () => {
    for (let i = 0; i < records.length; i += 30) {
      await produce([...asJson(records.slice(i, i + 30)), '{"broken']);
      await sleep(40);
    }
  })();
  const size = await ledger.size();
  await eventually(async () => expect(await ledger.size()).toBeGreaterThan(size + 200));

  await service('stop');
  await ledger.client.record(await revoke(cast.child, cast.alice));
  expect(await ledger.statusOf(cast.child)).toBe('REVOKED');
  await isReady(ledger, 'degraded');
  await ledger.client.record(await revoke(cast.root, cast.alice));
  const before = await ledger.size();
  await service('start');

  await eventually(async () => expect(await ledger.size()).toBeGreaterThan(before));
  await ledger.stop('SIGKILL');
  ledger = await serve(ledger.env);
  await producing;
  await expectLoggedOnce(records);
  const broken = (await readAll(topics.dlq)).filter(({ value }) => String(value) === '{"broken');
  expect(
    new Set(broken.map(({ headers }) => `${headers.partition}/${headers.offset}`)).size,
  ).toBeGreaterThanOrEqual(60);
  await eventually(() =>
    expect(mirror.check({ decision: cast.decision, mandates: [cast.root] }).status).toBe('REVOKED'),
  );
  expect(await seqsOnTopic()).toEqual(['0', '1']);
}, 240_000);

test('a feed topic that is deleted is made again, compacted and whole', async () => {
  const admin = new kafkajs.Kafka({ brokers, logLevel: 0 }).admin();
  await admin.deleteTopics({ topics: [topics.feed] }).finally(() => admin.disconnect());
  await ledger.client.record(await revoke(cast.decision, cast.alice));
  await eventually(async () => expect((await seqsOnTopic()).sort()).toEqual(['0', '1', '2']));
  await expect(broker.ensureTopic(topics.feed, 'log')).resolves.toBeUndefined();
  await expect(broker.ensureTopic(topics.records, 'log')).rejects.toThrow('must have one partition');
  expect((await ledger.stop()).code).toBe(0);
  ledger = await serve(ledger.env);
});

test('each change to a finding reaches the findings topic under its id, across a crash and the loss of the topic', async () => {
  const topic = `test-${randomUUID()}.findings`;
  const place = { LEDGER_KAFKA_BROKERS: brokers.join(), LEDGER_KAFKA_PREFIX: topic.split('.')[0] };
  // A short window makes a short lease, so that the restarted ledger soon takes over.
  let own = await serve({ ...(await newPlace()), ...place, LEDGER_FRESHNESS_SECONDS: '3' });
  const overspend = async () => {
    const asked = await act(cast.child, cast.sub, { amount: usd('700.00') });
    for (const record of [asked, await receipt(asked, cast.airline)]) await own.client.record(record);
  };
  async function expectPublished() {
    const { items } = await own.client.findings();
    expect(items.map(({ severity, state }) => `${severity} ${state}`)).toEqual(
      expect.arrayContaining(['violation open', 'notice retracted']),
    );
    await eventually(async () =>
      expect((await own.http('/metrics')).text).toContain('\nhacp_ledger_kafka_findings_lag_entries 0\n'),
    );
    // Any change may be repeated. The last copies must be in order, since compaction keeps those.
    const messages = (await readAll(topic)).map(({ key, value }) => [String(key), JSON.parse(value)]);
    const lastOfEach = messages.filter(
      ([, { cursor }], i) => messages.findLastIndex(([, each]) => each.cursor === cursor) === i,
    );
    expect(lastOfEach).toEqual(items.map((item) => [item.id, item]));
  }
  await own.load(cast);
  await overspend();
  await own.stop('SIGKILL');
  own = await serve(own.env);
  await expectPublished();

  const admin = new kafkajs.Kafka({ brokers, logLevel: 0 }).admin();
  await admin.deleteTopics({ topics: [topic] }).finally(() => admin.disconnect());
  await overspend();
  await expectPublished();
  expect((await own.stop()).code).toBe(0);
});

test('TLS and SASL are used, and a wrong password degrades without being logged', async () => {
  const secure = async (password) => ({
    ...(await newPlace()),
    LEDGER_KAFKA_BROKERS: required('TEST_KAFKA_SECURE_BROKERS'),
    LEDGER_KAFKA_PREFIX: `test-${randomUUID()}`,
    LEDGER_KAFKA_TLS_CA: required('TEST_CA_FILE'),
    LEDGER_KAFKA_SASL_MECHANISM: 'PLAIN',
    LEDGER_KAFKA_SASL_USERNAME: 'ledger',
    LEDGER_KAFKA_SASL_PASSWORD: password,
  });
  const [right, wrong] = await Promise.all([
    serve(await secure('test-password')),
    serve(await secure('wrong-password')),
  ]);
  await isReady(right, 'ok');
  await wrong.printed(/authentication failed/i);
  await isReady(wrong, 'degraded');
  expect(wrong.output.stderr).not.toContain('wrong-password');
  expect((await wrong.http('/metrics')).text).toMatch(/\nhacp_ledger_kafka_feed_age_seconds \d/);
});

loadTest('a mirror on Kafka reports its position', async () => {
  const { url, verifierKey, client } = ledger;
  const source = kafkaFeed({ brokers, topic: topics.feed });
  const mirror = new RevocationMirror({
    url,
    token: await ledger.token(['feed']),
    verifierKey,
    source,
  }).start();
  atEnd(() => mirror.stop());
  await mirror.ready();
  const own = await story();
  await ledger.load(own, await revoke(own.root, own.alice));
  expect(await client.receivers.waitForAll({ timeoutMs: 60_000 })).toMatchObject({
    all: true,
    have: [{ count: mirror.count }],
  });
  await mirror.stop();
});

loadTest(
  'an erased finding is replaced on its topic, and an erased Mandate leaves no text among the dead letters',
  async () => {
    const own = await story();
    const tooMuch = await act(own.child, own.sub, { amount: usd('700.00') });
    const allow = await receipt(tooMuch, own.airline);
    await ledger.load(own, tooMuch, allow);
    const published = async () => (await readAll(`${prefix}.findings`)).map(({ value }) => JSON.parse(value));
    const { id } = await eventually(async () => {
      const found = (await published()).find(
        ({ recordId, severity }) => recordId === allow.id && severity === 'violation',
      );
      expect(found).toBeDefined();
      return found;
    });
    await ledger.client.record(await revoke(own.decision, own.alice));
    await ledger.client.erasures.erase({ decision: own.decision.id, reason: 'Asked for.' });
    await produce(asJson([own.root]));
    await eventually(async () => {
      const last = (await published()).findLast((item) => item.id === id);
      expect([last.state, JSON.stringify(last).includes(allow.id)]).toEqual(['erased', false]);
      const letters = (await readAll(topics.dlq)).filter(({ headers }) => String(headers.code) === 'ERASED');
      expect(letters.map(({ value }) => String(value))).toEqual(['']);
    });
  },
);

loadTest("a mirror that reads only the topic follows a rotation of the ledger's key", async () => {
  const source = kafkaFeed({ brokers, topic: topics.feed });
  const mirror = new RevocationMirror({ verifierKey: ledger.verifierKey, source }).start();
  atEnd(() => mirror.stop());
  const other = await story();
  await ledger.load(other);
  await mirror.ready();

  await rotateKey(loadConfig(ledger.env), keyPair());
  await finishKeyRotation(loadConfig(ledger.env));
  await ledger.client.record(await revoke(other.child, other.alice));
  const held = { decision: other.decision, mandates: [other.root, other.child] };
  await eventually(() => expect(mirror.check(held).status).toBe('REVOKED'));
});
