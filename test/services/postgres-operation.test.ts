import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { Stores, run } from '#storage';
import { act, mandate, receipt, revoke, story } from '../support/cast.js';
import { newPlace, serve } from '../support/ledger.js';
import { expectWholeLog } from '../support/load.js';
import { newDatabase, query, required } from '../support/postgres.js';
import { atEnd, cli, eventually, tempDir } from '../support/processes.js';
import { loadTest } from '../support/quick.js';

const on = (url, more) => ({ LEDGER_DATA_DIR: tempDir(), LEDGER_EVENT_STORE_URL: url, ...more });
const changed = (url, parts) => Object.assign(new URL(url), parts).href;
const nameOf = (url) => new URL(url).pathname.slice(1);

loadTest(
  'right after a bulk load, with no statistics, every export and search reads little more than its answer',
  async () => {
    const place = await newPlace('postgres');
    const url = place.LEDGER_EVENT_STORE_URL;
    const ledger = await serve(place);
    for (const table of [
      'entries',
      'links',
      'mentions',
      'aliases',
      'status_facts',
      'keys',
      'terms',
      'findings',
      'finding_terms',
    ])
      await query(url, `alter table ledger_read.${table} set (autovacuum_enabled = off)`);
    const cast = await story();
    const mandates = await Promise.all(
      Array.from({ length: 500 }, () => mandate(cast.root, cast.agent, cast.sub)),
    );
    const envelopes = await Promise.all(
      Array.from({ length: 10_000 }, (_, i) => act(mandates[i % 500], cast.sub)),
    );
    const receipts = await Promise.all(envelopes.map((envelope) => receipt(envelope, cast.airline)));
    await ledger.load({ ...cast, chain: [...cast.chain, ...mandates, ...envelopes, ...receipts] });

    const { json } = await ledger.http(
      `/v1/records?under=${cast.root.id}&party=${cast.airline.id}&order=desc&limit=1`,
      {
        token: await ledger.token(['reader'], [cast.alice.id]),
      },
    );
    expect(json.items.map(({ id }) => id)).toEqual([receipts.at(-1).id]);
    expect((await ledger.client.impact({ party: cast.agent.id, limit: 1000 })).items).toHaveLength(502);
    const bundle = await ledger.bundle(
      { decision: cast.decision.id },
      await ledger.token(['reader'], [cast.alice.id]),
    );
    expect(JSON.parse(bundle.slice(bundle.lastIndexOf('\n', bundle.length - 2))).counts).toMatchObject({
      receipt: 10_000,
    });

    await eventually(() => ledger.client.findings({ limit: 1 }));
    // Counted by Postgres, and not timed. A plan that reads one side again for each row of the other reads 100 times this.
    await ledger.stop();
    const { rows } = await eventually(async () => {
      expect(
        (
          await query(
            url,
            "select 1 from pg_stat_activity where application_name = 'hacp-ledger' and datname = current_database()",
          )
        ).rows,
      ).toEqual([]);
      return query(
        url,
        "select sum(idx_tup_read)::int as read from pg_stat_user_indexes where schemaname = 'ledger_read'",
      );
    });
    expect(rows[0].read).toBeGreaterThan(20_000);
    expect(rows[0].read).toBeLessThan(2_000_000);
  },
);

loadTest('while its tables are locked, a replica keeps to its connections, and its queries end', async () => {
  const place = await newPlace('postgres');
  const url = place.LEDGER_EVENT_STORE_URL;
  const ledger = await serve(place);
  const token = await ledger.token(['status']);
  const locker = new pg.Client(url);
  await locker.connect();
  atEnd(() => locker.end());
  await locker.query('begin; lock table ledger_state.tokens');
  const backends = async () =>
    (
      await query(
        url,
        "select pid from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'",
      )
    ).rows;

  const answer = ledger.http('/v1/status/x', { token });
  await eventually(async () => expect(await backends()).toHaveLength(1));
  expect((await answer).json).toMatchObject({
    status: 503,
    detail: expect.stringContaining('waited too long for a lock'),
  });
  expect(await backends()).toEqual([]);
  await locker.query('rollback');
  expect((await ledger.http('/v1/status/x', { token })).status).toBe(200);
});

test('behind PgBouncer it works in session mode, and refuses transaction mode by name', async () => {
  const url = changed(await newDatabase(), { port: required('TEST_PGBOUNCER_PORT') });
  const ledger = await serve(on(url));
  const cast = await story();
  await ledger.load(cast, await revoke(cast.root, cast.alice));
  expect(await ledger.statusOf(cast.child)).toBe('REVOKED');
  await expectWholeLog(ledger, []);
  await ledger.stop();
  expect((await cli(['rebuild'], { env: ledger.env })).code).toBe(0);
  await expect(serve(on(changed(url, { pathname: 'by_transaction' })))).rejects.toThrow(
    'set its pool_mode to session',
  );
});

test('a role that owns its schemas, and can create none, rebuilds and serves', async () => {
  const admin = await newDatabase();
  const role = `role_${randomUUID().slice(0, 8)}`;
  const schemas = ['ledger_events', 'ledger_read', 'ledger_state'].map(
    (name) => `create schema ${name} authorization ${role}`,
  );
  await query(admin, [`create role ${role} login`, ...schemas].join(';'));
  const first = await serve(on(changed(admin, { username: role })));
  const cast = await story();
  await first.load(cast, await revoke(cast.root, cast.alice));
  await first.stop();
  expect(await cli(['rebuild'], { env: first.env })).toMatchObject({ code: 0 });
  const ledger = await serve(first.env);
  expect(await ledger.statusOf(cast.child)).toBe('REVOKED');

  await query(admin, `revoke insert on ledger_events.events from ${role}`);
  expect((await ledger.http('/readyz')).json).toMatchObject({
    status: 503,
    detail: expect.stringContaining('lacks a privilege'),
  });
});

test('a LATIN1 database is refused by name', async () => {
  const url = changed(required('TEST_POSTGRES_URL'), { pathname: `latin_${randomUUID().slice(0, 8)}` });
  await query(
    required('TEST_POSTGRES_URL'),
    `create database ${nameOf(url)} encoding 'LATIN1' template template0`,
  );
  await expect(serve(on(url))).rejects.toThrow(/encoding is LATIN1.*UTF8/);
});

test.each([
  ['off', 'on'],
  ['local', 'on'],
  ['remote_write', 'on'],
  ['remote_apply', 'remote_apply'],
])('synchronous_commit=%s becomes %s', async (given, used) => {
  const url = await newDatabase();
  await query(url, `alter database ${nameOf(url)} set synchronous_commit = ${given}`);
  const stores = await Stores.open({ dataDir: tempDir(), eventStoreUrl: url });
  atEnd(() => stores.close());
  for (const db of [stores.events.db, stores.state])
    expect((await run(db, 'show synchronous_commit')).rows).toEqual([{ synchronous_commit: used }]);
});
