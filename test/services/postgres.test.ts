import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { RevocationMirror } from '#client';
import { act, mandate, revoke, story } from '../support/cast.js';
import { eventStoreContract } from '../support/event-store-contract.js';
import { ADMIN, newPlace, serve } from '../support/ledger.js';
import { expectWholeLog, keepWriting } from '../support/load.js';
import { newDatabase, query, required } from '../support/postgres.js';
import { atEnd, eventually, launch, tempDir } from '../support/processes.js';
import { relay } from '../support/relay.js';

describe('Postgres', () => eventStoreContract(async () => ({ eventStoreUrl: await newDatabase() })));

test('three replicas, started and written to at once while one is killed, keep one log', async () => {
  const place = await newPlace('postgres');
  const replicas = await Promise.all([serve(place), serve(place), serve(place)]);
  const cast = await story();
  await replicas[0].load(cast);
  const load = keepWriting(replicas, cast, 3);

  for (let round = 0; round < 12; round++) {
    if (round === 6) await replicas.pop().stop('SIGKILL');
    const [writer, ...others] = round % 2 ? replicas : replicas.toReversed();
    const target = await mandate(cast.root, cast.agent, cast.sub);
    await others[0].client.record(target);
    expect(await writer.statusOf(target)).toBe('NOT_REVOKED');
    load.acknowledged.push(await writer.client.record(await revoke(target, cast.alice)));
    expect(await Promise.all(others.map((other) => other.statusOf(target)))).toEqual(
      others.map(() => 'REVOKED'),
    );
  }
  await load.stop();
  expect(load.acknowledged.length).toBeGreaterThan(100);
  for (const replica of replicas) await expectWholeLog(replica, load.acknowledged);
});

test('with the event store unreachable nothing is vouched for, and all recovers unaided', async () => {
  const database = await newDatabase();
  const link = await relay(database);
  const ledger = await serve({
    LEDGER_DATA_DIR: tempDir(),
    LEDGER_EVENT_STORE_URL: link.url,
    LEDGER_DATABASE_URL: database,
    LEDGER_FRESHNESS_SECONDS: '3',
  });
  const cast = await story();
  await ledger.load(cast);
  const held = { decision: cast.decision, mandates: [cast.root] };
  const mirror = await new RevocationMirror({
    url: ledger.url,
    token: ADMIN,
    verifierKey: ledger.verifierKey,
  })
    .start()
    .ready();
  atEnd(() => mirror.stop());

  link.stall();
  const revocation = await revoke(cast.root, cast.alice);
  const answers = await Promise.all([
    ledger.http(`/v1/status/${cast.root.id}`),
    ledger.http('/v1/feed'),
    ledger.post(revocation),
    ledger.http('/readyz'),
  ]);
  expect(answers.map(({ status, headers }) => [status, headers.get('retry-after')])).toEqual(
    Array(4).fill([503, '1']),
  );
  expect(answers[3].json.dependencies).toEqual({ eventStore: 'down', readModels: 'up', state: 'up' });
  expect(() => mirror.check(held)).toThrow('STALE');

  link.mend();
  await eventually(() => ledger.client.record(revocation));
  expect(await ledger.statusOf(cast.root)).toBe('REVOKED');
  await eventually(() => expect(mirror.check(held).status).toBe('REVOKED'));
  expect((await ledger.http('/readyz')).json.status).toBe('ok');
  await expectWholeLog(ledger, []);
});

test('TLS is used and verified when the URL asks for it', async () => {
  const url = `${(await newDatabase()).replace('127.0.0.1', 'localhost')}?sslmode=verify-full`;
  await expect(serve({ LEDGER_DATA_DIR: tempDir(), LEDGER_EVENT_STORE_URL: url })).rejects.toThrow(
    /event store: self.signed certificate/,
  );
  const trusting = `${url}&sslrootcert=${required('TEST_CA_FILE')}`;
  const ledger = await serve({ LEDGER_DATA_DIR: tempDir(), LEDGER_EVENT_STORE_URL: trusting });
  const cast = await story();
  await ledger.load(cast, await act(cast.root, cast.agent));
  const { rows } = await query(
    trusting,
    'select distinct ssl from pg_stat_ssl join pg_stat_activity using (pid) where datname = current_database()',
  );
  expect(rows).toEqual([{ ssl: true }]);
});

test('a standby is refused', async () => {
  const folder = tempDir();
  chmodSync(folder, 0o777);
  const primary = new URL(await newDatabase());
  const [data, port] = [join(folder, 'standby'), Number(primary.port) + 4];
  const postgres = (program, ...args) => {
    const command = [join(required('TEST_POSTGRES_BIN'), program), '-D', data, ...args];
    const [file, ...rest] = process.getuid() === 0 ? ['runuser', '-u', 'nobody', '--', ...command] : command;
    return launch(file, rest, { cwd: folder }).done;
  };
  expect(await postgres('pg_basebackup', '-d', primary.href, '-R', '-c', 'fast', '--no-sync')).toMatchObject({
    code: 0,
  });
  await postgres(
    'pg_ctl',
    '-l',
    join(folder, 'log'),
    '-o',
    `-h 127.0.0.1 -p ${port} -k '' -N 300`,
    '-w',
    'start',
  );
  try {
    primary.port = port;
    await expect(serve({ LEDGER_DATA_DIR: tempDir(), LEDGER_EVENT_STORE_URL: primary.href })).rejects.toThrow(
      'is a standby',
    );
  } finally {
    await postgres('pg_ctl', '-m', 'immediate', 'stop');
  }
});
