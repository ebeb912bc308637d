import fc from 'fast-check';
import { digestOf } from '#hacp';
import { contentOf, excessesOf, LIMITS, linkOf, selectableOf, selects } from '#rules';
import { openEventStore } from '#storage';
import { Batch } from '../../apps/ledger/src/core/sequence/batch.js';
import { readBatches, replayOnto } from '../../apps/ledger/src/core/format/replay.js';
import { submissionOf } from '../../apps/ledger/src/core/format/submission.js';
import { Trees } from '../../apps/ledger/src/core/format/trees.js';
import { act, decide, mandate, receipt, revoke, story } from '../support/cast.js';
import { ask, chat } from '../support/coop.js';
import { expectSameAsVerify } from '../support/findings.js';
import { extendedHistoryOf, sendRecords } from '../support/extended-histories.js';
import { historyOf, scripts } from '../support/histories.js';
import { linesOf, newPlace, serve } from '../support/ledger.js';
import { cli, tempFile } from '../support/processes.js';
import { loadTest, runs } from '../support/quick.js';

const CAPPED = { NODE_OPTIONS: '--max-old-space-size=192' };
const serveCapped = async (env) => serve({ ...(env ?? (await newPlace())), ...CAPPED });
const fits = (record) => Buffer.byteLength(JSON.stringify(record)) <= LIMITS.recordBytes;

/** Every party's bundles are authentic, and every answer is small. */
async function expectExportable(ledger, { parties, ids, decision, root }) {
  const queries = [
    { decision: decision.id },
    { under: root.id },
    { party: parties.at(-1).id, verdict: 'ALLOW' },
  ];
  for (const reader of [undefined, ...parties]) {
    const token = reader && (await ledger.token(['reader'], [reader.id]));
    for (const query of reader ? [{}, queries[parties.indexOf(reader) % 3]] : queries) {
      const text = await ledger.bundle(query, token);
      const report = await ledger.verify(text);
      expect([query, report.error]).toEqual([query, undefined]);
      for (const finding of report.findings) expect(finding.message.length).toBeLessThan(8000);
      expectSelected(linesOf(text), query);
    }
  }
  for (const { objectRef, ...rest } of await ledger.client.statuses(ids))
    expect(JSON.stringify(rest).length).toBeLessThan(2 * LIMITS.idBytes);
}

/** The server's SQL selects what the pure rule does. */
function expectSelected(lines, query) {
  const entries = lines
    .filter(({ body }) => body?.record.proof ?? body?.record.attestation)
    .map(({ body, leaf, selected }) => ({
      ...contentOf(body.record),
      recordedAt: leaf.recordedAt,
      selected,
    }));
  const links = new Map(
    entries
      .filter(({ kind }) => /decision|mandate/.test(kind))
      .map(({ record }) => [record.id, linkOf(record)]),
  );
  const envelopes = new Map(
    entries.filter(({ record }) => record.action).map(({ record }) => [digestOf(record), record]),
  );
  const byRule = (entry) =>
    selects(query, selectableOf(entry, { envelope: envelopes.get(entry.record.actionDigest) }), (id) =>
      links.get(id),
    );
  expect(entries.map(({ selected }) => selected)).toEqual(entries.map(byRule));
}

async function expectRebuildable(ledger) {
  await expectSameAsVerify(ledger);
  const [file, { note }] = [tempFile(await ledger.bundle()), await ledger.client.checkpoint()];
  expect((await ledger.stop()).code).toBe(0);
  const run = (...args) => cli([...args, '--json'], { env: ledger.env });
  expect(await run('fsck')).toMatchObject({ code: 0 });
  expect(JSON.parse((await run('rebuild')).stdout).checkpoint).toBe(note);
  expect(JSON.parse((await run('verify', file, '--key', ledger.verifierKey)).stdout).summary.wholeLog).toBe(
    true,
  );
}

test('whatever is admitted is projected, exported for every party, verified and rebuilt, under a memory cap', async () => {
  const ledger = await serveCapped();
  await fc.assert(
    fc.asyncProperty(scripts(24), async (script) => {
      const history = await extendedHistoryOf(script, { extremes: true });
      await ledger.register(history.parties);
      // The airline may have settled an envelope before it reserves.
      const results = (await sendRecords(ledger, history.records)).map((result) =>
        result.code === 'ALREADY_SETTLED' ? { index: -1 } : result,
      );
      const isWithinLimits = (record) => fits(record) && excessesOf(contentOf(record)).length === 0;
      expect(results.map(({ index, code }) => (index === undefined ? code : 'logged'))).toEqual(
        history.records.map((record) => (isWithinLimits(record) ? 'logged' : 'TOO_LARGE')),
      );
      await expectExportable(ledger, history);
    }),
    { seed: 1, numRuns: runs(12), endOnFailure: true },
  );
  await expectRebuildable(ledger);
});

loadTest('a log that took such records before there were limits opens, and they can be revoked', async () => {
  const first = await serve();
  const histories = [];
  for (const script of fc.sample(scripts(40), { seed: 2, numRuns: 3 }))
    histories.push(await historyOf(script, { extremes: true }));
  for (const { parties } of histories) await first.register(parties);
  await first.stop();

  // Appended straight to the event store, in the format that has not changed.
  const { LEDGER_DATA_DIR: dataDir, LEDGER_EVENT_STORE_URL: eventStoreUrl } = first.env;
  const store = await openEventStore({ dataDir, eventStoreUrl });
  const { trees } = replayOnto(new Trees(), await readBatches(store, 0, (await store.head()).size));
  const batch = new Batch(trees, new Date().toISOString());
  const records = histories.flatMap((history) => history.records).filter(fits);
  for (const record of records) batch.add(submissionOf(contentOf(record), 'test'), 'pending');
  await store.append(trees.log.size, batch.events());
  await store.close();

  const ledger = await serveCapped(first.env);
  for (const history of histories) await expectExportable(ledger, history);
  const overlong = records.filter(
    ({ id, type }) => id.length > LIMITS.idBytes && /decision|mandate/.test(type),
  );
  expect(overlong.length).toBeGreaterThan(0);
  for (const record of overlong) {
    const owner = histories
      .flatMap(({ parties }) => parties)
      .find(({ id }) => id === (record.issuer ?? record.principal.id));
    expect((await ledger.post(record)).status).toBe(200);
    expect((await ledger.client.record(await revoke(record, owner))).standing).toBe('effective');
    expect(await ledger.statusOf(record)).toBe('REVOKED');
  }
  await expectRebuildable(ledger);
});

describe('answers stay small', () => {
  let ledger, cast;
  beforeAll(async () => {
    [ledger, cast] = [await serveCapped(), await story()];
    await ledger.load(cast);
  });

  test('a status names only the first superseding Decisions, and never a Decision itself', async () => {
    const later = [];
    for (let i = 0; i < 30; i++)
      later.push(await decide(cast.alice, { id: `${i}`.padEnd(1000, 'x'), supersedes: [cast.decision.id] }));
    await ledger.load({}, ...later, await decide(cast.alice, { id: 'itself', supersedes: ['itself'] }));
    expect((await ledger.client.status(cast.child.id)).supersededBy).toEqual(
      later.slice(0, 4).map(({ id }) => id),
    );
    expect((await ledger.client.status('itself')).supersededBy).toBeUndefined();
  });

  test("a request's own time is not repeated a thousand times over", async () => {
    const at = `2026-01-01T00:00:00.${'0'.repeat(200_000)}Z`;
    expect((await ledger.http('/v1/status', { json: { ids: Array(1000).fill('x'), at } })).json.code).toBe(
      'BAD_BODY',
    );
  });

  test("a stranger's Receipt that gives another record's digest spoils nobody's bundle", async () => {
    const { airline: stranger } = await story();
    const foreign = await decide(stranger);
    const envelope = await act(cast.child, cast.sub);
    const honest = await receipt(envelope, cast.airline);
    const lures = [foreign, cast.decision, honest].map((record) =>
      receipt(envelope, stranger, { actionDigest: digestOf(record) }),
    );
    await ledger.load(
      { parties: [stranger] },
      foreign,
      honest,
      ...(await Promise.all(lures)),
      envelope,
      await mandate(foreign, stranger, cast.alice),
    );
    const report = await ledger.verify(
      await ledger.bundle({}, await ledger.token(['reader'], [cast.alice.id])),
    );
    expect(report.summary).toMatchObject({ allows: 4, replayed: 1 });
  });

  test('one Co-Op entry that resolves a thousand questions comes in pages of the size asked for', async () => {
    const refIds = Array.from({ length: 1000 }, (_, i) => `q${i}`);
    await expect(
      ledger.client.recordCoop('wide', chat('c', 'x'.repeat(400_000), refIds)),
    ).rejects.toMatchObject({ code: 'TOO_LARGE' });
    await ledger.client.recordCoop('wide', chat('c', 'x'.repeat(16_000), refIds));
    await ledger.client.recordCoop('wide', ask('last'));
    const pages = [];
    for (let cursor; cursor !== null; cursor = pages.at(-1).next)
      pages.push(await ledger.client.interactions({ session: 'wide', limit: 1000, cursor }));
    expect(pages.flatMap(({ items }) => items.map(({ refId }) => refId))).toEqual([...refIds, 'last']);
    for (const page of pages) expect(JSON.stringify(page).length).toBeLessThan(5_000_000);
  });

  loadTest('an interaction that is larger than the memory cap can still be read', async () => {
    const lines = Array.from({ length: 450 }, () =>
      JSON.stringify(chat('one', 'x'.repeat(500_000), ['one'])),
    );
    await ledger.client.recordLines(lines, { session: 'long' });
    const { items } = await ledger.client.interactions({ session: 'long' });
    expect(items.map(({ entries, flags }) => [entries.length, flags])).toEqual([
      [450, ['SECOND_RESOLUTION', 'ANSWER_WITHOUT_QUESTION']],
    ]);
  });
});
