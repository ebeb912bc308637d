import { join } from 'node:path';
import { AppendRefused, readBookmark } from '#storage';
import { Clock } from '../../apps/ledger/src/core/sign/clock.js';
import { act, HOUR, mandate, receipt } from '../support/cast.js';
import { erasureCast, expectGone, isReadable, metric, reason, served } from '../support/erasure-cast.js';
import { start } from '../support/in-process.js';
import { ADMIN, handleOf, newPlace } from '../support/ledger.js';
import { cli, eventually, launch, tempDir, tempFile } from '../support/processes.js';
import { loadTest, slowTest } from '../support/quick.js';

const eraseOn = (ledger, selector) => ledger.client.erasures.erase({ ...selector, reason });
const isIdle = async (ledger) =>
  expect([
    await metric(ledger, 'erasure_queued_steps'),
    await metric(ledger, 'erasure_pending_entries'),
  ]).toEqual([0, 0]);

/** A replica whose next append of an erasure waits, or fails, as the test says. */
async function stoppable(place) {
  let trap;
  const wrap = (stores) => {
    const append = stores.events.append.bind(stores.events);
    stores.events.append = async (size, events) => {
      const caught = trap && Buffer.from(events[0]).includes('erasure"') ? trap : undefined;
      if (caught) trap = undefined;
      await caught?.();
      return append(size, events);
    };
    return stores;
  };
  const stopAtErasure = () =>
    new Promise((stopped) => (trap = () => new Promise((resume) => stopped(resume))));
  const beforeErasure = (action) => (trap = action);
  return { ...(await start(place, { wrap })), stopAtErasure, beforeErasure };
}

/** A replica that keeps records for 30 days, and whose clock is ahead. */
function daysLater(place, days) {
  const wall = () => Date.now() + days * 24 * HOUR;
  const clock = new Clock({ wall, steady: () => performance.now(), sinceBoot: () => 0 });
  return start({ ...place, LEDGER_RETENTION_DAYS: '30' }, { clock });
}

describe('two replicas', () => {
  let place, a, b, cast;
  beforeAll(async () => {
    place = await newPlace();
    a = await stoppable(place);
    b = await start(place);
    cast = await erasureCast(b);
  });

  test('a hold answers only once the step under way is logged, and stops every later one', async () => {
    const { principal, decision, records, session } = await cast.chain({ cites: true });
    const stopped = a.stopAtErasure();
    const erasing = eraseOn(a, { decision: decision.id });
    const resume = await stopped;

    const hold = await b.client.erasures.hold({ principal: principal.id, reason: 'Case 5' });
    const size = await b.size();
    expect([hold.covers, await served(b, records)]).toEqual(['nothing', []]);
    resume();
    expect(await erasing).toMatchObject({ entries: 5, sessions: [], kept: [{ reason: 'HELD', session }] });
    expect([await b.size(), await isReadable(b, session)]).toEqual([size, true]);
  });

  test('a Receipt that arrives during an erasure stays, and a new Mandate keeps the whole chain', async () => {
    const racing = async (chain, record) => {
      const stopped = a.stopAtErasure();
      const erasing = eraseOn(a, { decision: chain.decision.id });
      const resume = await stopped;
      await b.load({}, record);
      resume();
      return erasing;
    };
    const [first, second] = [await cast.chain(), await cast.chain({ cites: true })];
    const late = await receipt(first.records[2], cast.airline);
    expect(await racing(first, late)).toMatchObject({ entries: 5 });
    expect(await served(b, [...first.records, late])).toEqual([late]);

    const added = await mandate(second.decision, second.principal, cast.agent);
    await expect(racing(second, added)).rejects.toMatchObject({ code: 'PLAN_CHANGED' });
    expect(await served(b, second.records)).toEqual(second.records);
    expect(await isReadable(b, second.session)).toBe(true);
  });

  test('a violation that is logged after an erasure is confirmed, and before it begins, is counted', async () => {
    const [chain, other] = [await cast.chain(), await cast.chain()];
    const stopped = a.stopAtErasure();
    const erasing = eraseOn(a, { decision: chain.decision.id });
    const resume = await stopped;
    const envelope = await act(chain.root, cast.agent, { amount: { currency: 'USD', value: '999999.00' } });
    await b.load({}, envelope, await receipt(envelope, cast.airline));
    const open = { decision: chain.decision.id, state: 'open', severity: 'violation' };
    const { length: violations } = (await b.client.findings(open)).items;
    // Another erasure gets in first, so the step has to begin again.
    await eraseOn(b, { decision: other.decision.id });
    resume();
    const report = await erasing;
    expect([violations > 0, report.entries, report.violations]).toEqual([true, 5, violations]);
  });

  slowTest('a stream of Mandates under one chain keeps no other from going', async () => {
    const principal = await cast.person();
    const [quiet, busy] = [await cast.chain({ principal }), await cast.chain({ principal })];
    const stream = (more) => async () => {
      if (more > 0) a.beforeErasure(stream(more - 1));
      await b.load({}, await mandate(busy.decision, cast.agent, cast.agent));
    };
    a.beforeErasure(stream(12));
    const erasing = eraseOn(a, { principal: principal.id }).finally(() => a.beforeErasure(undefined));
    expect(await erasing).toMatchObject({
      decisions: [{ id: quiet.decision.id }],
      kept: [{ reason: 'CHANGED', decision: busy.decision.id }],
    });
  });

  test('both erase the same chain at once, and each entry is named once', async () => {
    const chain = await cast.chain({ actions: 3, cites: true });
    const size = await b.size();
    await Promise.all([a, b].map((replica) => eraseOn(replica, { decision: chain.decision.id })));
    expect(await b.size()).toBe(size + 2);
    await eventually(() => isIdle(b));
    for (const replica of [a, b]) await expectGone(replica, place, chain);
  });

  slowTest('one finishes what the other has confirmed and is stuck in', async () => {
    const chain = await cast.chain({ cites: true });
    const stopped = a.stopAtErasure();
    const erasing = eraseOn(a, { decision: chain.decision.id });
    const resume = await stopped;
    expect(await metric(b, 'erasure_queued_steps')).toBe(2);
    await eventually(async () => expect(await isReadable(b, chain.session)).toBe(false));
    resume();
    await erasing.catch(() => undefined);
    await eventually(() => isIdle(b));
    await expectGone(b, place, chain);
  });
});

slowTest('retention takes what has been ended for long enough, and counts what it has to leave', async () => {
  const place = await newPlace();
  const passed = (ledger) =>
    eventually(async () => expect(await metric(ledger, 'retention_overdue{reason="NO_DECISION"}')).toBe(1));

  const first = await start(place);
  const { chain, agent } = await erasureCast(first);
  const [due, held] = [await chain({ cites: true }), await chain()];
  await first.load({}, await act({ id: 'never-logged' }, agent));
  await first.client.erasures.hold({ decision: held.decision.id, reason: 'Case 6' });
  await first.close();

  const early = await daysLater(place, 29);
  const size = await early.size();
  await eventually(async () => expect(await readBookmark(early.stores.state, 'retention')).toBeDefined());
  expect([await early.size(), await served(early, due.records)]).toEqual([size, due.records]);
  await early.close();

  const replicas = [await daysLater(place, 31), await daysLater(place, 31)];
  await passed(replicas[1]);
  await eventually(() => isIdle(replicas[1]));
  await expectGone(replicas[1], place, due);
  expect(await replicas[1].size()).toBe(size + 2);
  expect(await served(replicas[1], held.records)).toEqual(held.records);
  expect(await metric(replicas[0], 'retention_overdue{reason="HELD"}')).toBe(1);
  const [erasure] = (await replicas[0].http('/v1/records?kind=erasure')).json.items;
  expect(erasure).toMatchObject({
    submitter: 'retention',
    record: { reason: 'Retention period of 30 days' },
  });
  for (const replica of replicas) await replica.close();
});

slowTest('retention waits a hundred times as long as a pass took, overwriting included', async () => {
  const place = await newPlace();
  const first = await start(place);
  await (await erasureCast(first)).chain();
  await first.close();

  let ahead = 31 * 24 * HOUR;
  const clock = new Clock({
    wall: () => Date.now() + ahead,
    steady: () => performance.now() + ahead,
    sinceBoot: () => 0,
  });
  const wrap = (stores) => {
    const overwrite = stores.events.overwrite.bind(stores.events);
    stores.events.overwrite = (changes) => {
      ahead += HOUR / 20;
      return overwrite(changes);
    };
    return stores;
  };
  const ledger = await start({ ...place, LEDGER_RETENTION_DAYS: '30' }, { clock, wrap });
  await eventually(async () => expect(await readBookmark(ledger.stores.state, 'retention')).toBeTruthy());
  const { dueAt, endedAt } = await readBookmark(ledger.stores.state, 'retention');
  expect(dueAt - endedAt).toBeGreaterThanOrEqual(5 * HOUR);
  await ledger.close();
});

loadTest(
  'an erasure that an outage cuts off says so, shows in the metrics, and is finished even without its queue',
  async () => {
    const place = await newPlace();
    let erasures = 0;
    const wrap = (stores) => {
      const append = stores.events.append.bind(stores.events);
      stores.events.append = (size, events) =>
        Buffer.from(events[0]).includes('"erasure"') && ++erasures > 1
          ? Promise.reject(new AppendRefused('event store', 'a test'))
          : append(size, events);
      return stores;
    };
    const failing = await start(place, { wrap });
    const chain = await (await erasureCast(failing)).chain({ cites: true, actions: 260 });
    await expect(eraseOn(failing, { decision: chain.decision.id })).rejects.toMatchObject({
      code: 'ERASURE_UNFINISHED',
    });
    await eventually(async () =>
      expect(await metric(failing, 'erasure_failures_total{task="recovery"}')).toBeGreaterThan(0),
    );
    expect(await metric(failing, 'erasure_queue_age_seconds')).toBeGreaterThan(0);
    // A backup can copy the queue before an erasure is confirmed, and the log after it has begun.
    await failing.stores.state.deleteFrom('erasure_queue').execute();
    await failing.close();

    const restored = await start(place);
    await eventually(async () => expect(await isReadable(restored, chain.session)).toBe(false));
    await eventually(() => isIdle(restored));
    await expectGone(restored, place, {
      ...chain,
      records: [...chain.records.slice(0, 4), ...chain.records.slice(-3)],
    });
    await restored.close();
  },
);

loadTest(
  'retention goes on after each step, until all that is due has gone',
  async () => {
    const place = await newPlace();
    const first = await start(place);
    const { chain, person } = await erasureCast(first);
    const principal = await person();
    for (let i = 0; i < 12; i++) await chain({ principal, actions: 100 });
    await first.close();
    const later = await daysLater(place, 31);
    await eventually(
      async () => expect(await readBookmark(later.stores.state, 'retention')).toMatchObject({ overdue: {} }),
      200_000,
    );
    expect((await later.http(`/v1/records?principal=${principal.id}`)).json.items).toEqual([]);
    await later.close();
  },
  300_000,
);

loadTest('backup, restore and migrate-store take holds along', async () => {
  const place = await newPlace();
  const ledger = await start(place);
  const { decision } = await (await erasureCast(ledger)).chain();
  const { erasures } = ledger.client;
  await erasures.release((await erasures.hold({ principal: 'someone', reason: 'Case 7' })).id, {
    reason: 'Settled',
  });
  await erasures.hold({ decision: decision.id, reason: 'Case 8' });
  const holds = await erasures.holds({ released: true });
  const checkpoint = tempFile((await ledger.client.checkpoint()).note);

  const [folder, restored, moved] = [join(tempDir(), 'backup'), await newPlace(), await newPlace('sqlite')];
  expect(await cli(['backup', folder], { env: place })).toMatchObject({ code: 0 });
  expect(await cli(['restore', folder, '--checkpoint', checkpoint], { env: restored })).toMatchObject({
    code: 0,
  });
  expect(await cli(['migrate-store', '--to-data', moved.LEDGER_DATA_DIR], { env: place })).toMatchObject({
    code: 0,
  });
  await expect(erasures.hold({ principal: 'lost', reason })).rejects.toMatchObject({ code: 'LOG_MOVED' });
  await ledger.close();
  for (const copy of [await start(restored), await start(moved)]) {
    expect(await copy.client.erasures.holds({ released: true })).toEqual(holds);
    await expect(eraseOn(copy, { decision: decision.id })).rejects.toMatchObject({ code: 'UNDER_HOLD' });
    await copy.close();
  }
});

loadTest(
  'killed after any step, an erasure finishes by itself, and takes nothing else',
  async () => {
    const place = await newPlace();
    const env = {
      ...place,
      LEDGER_ADMIN_TOKEN: ADMIN,
      LEDGER_PORT: '0',
      LEDGER_WORKERS: '1',
      LEDGER_LOG_LEVEL: 'silent',
    };
    const staying = [];
    async function isKilledAfter(kind, count) {
      const before = await start(place);
      const { chain } = await erasureCast(before);
      // It takes two erasure entries.
      const gone = await chain({ cites: true, actions: 260 });
      const other = await chain({ principal: gone.principal, cites: true });
      staying.push(...other.records);
      const planned = await before.client.erasures.plan({ decision: gone.decision.id, reason });
      const size = await before.size();
      await before.close();

      // Each start destroys the keys of the sessions erased so far once more, which counts as a step.
      const skipped = kind === 'UpdateQueryNode coop_sessions' ? 1 : 0;
      const args = ['test/support/dying-ledger.js', kind, String(count + skipped)];
      const dying = launch(process.execPath, args, { env });
      const [, url, verifierKey] = await dying.printed(/listening on (\S+) (\S+)\n/);
      await eraseOn(handleOf({ url, verifierKey }), { decision: gone.decision.id }).catch(() => undefined);
      const { stdout } = await dying.stop('SIGKILL');

      const after = await start(place);
      await eventually(() => isIdle(after));
      await expectGone(after, place, {
        ...gone,
        records: [...gone.records.slice(0, 6), ...gone.records.slice(-5)],
      });
      const { items } = (await after.http(`/v1/records?kind=erasure&cursor=${size - 1}`)).json;
      const named = items.flatMap(({ record }) =>
        record.decisions.flatMap(({ entries }) => entries.map(({ index }) => index)),
      );
      const [[first, last], ...rest] = planned.indexes;
      expect([named.sort((x, y) => x - y), rest]).toEqual([
        Array.from({ length: last - first + 1 }, (_, i) => first + i),
        [],
      ]);
      expect([await isReadable(after, gone.session), await after.statusOf(gone.root)]).toEqual([
        false,
        'REVOKED',
      ]);
      expect([await served(after, staying), await isReadable(after, other.session)]).toEqual([staying, true]);
      await after.close();
      return stdout.includes(`killed after: ${kind}\n`);
    }

    for (const kind of [
      'UpdateQueryNode erasure_queue',
      'append',
      'overwrite',
      'DeleteQueryNode erasure_queue',
      'UpdateQueryNode coop_sessions',
      'scrub',
    ]) {
      let kills = 0;
      while (await isKilledAfter(kind, kills + 1)) kills++;
      expect([kind, kills > 0]).toEqual([kind, true]);
    }
    expect(await cli(['fsck'], { env: place })).toMatchObject({ code: 0 });
  },
  600_000,
);
