import { run } from '#sql';
import { Stores } from '#storage';
import { act, fromNow, HOUR, receipt, revoke, story } from '../../support/cast.js';
import { expectSameAsVerify, itemsOf } from '../../support/findings.js';
import { start } from '../../support/in-process.js';
import { newPlace } from '../../support/ledger.js';
import { eventually } from '../../support/processes.js';

const faults = { commits: 0 };

/** Fails the next commits of the findings, after their items were written, as a crash at that point would. */
function failing({ events, readModels, state }) {
  const transformQuery = ({ node }) => node;
  const failingDb = readModels.withPlugin({ transformQuery, transformResult: async ({ result }) => result });
  const transaction = failingDb.transaction.bind(failingDb);
  failingDb.transaction = () => ({
    execute: (work) =>
      transaction().execute(async (tx) => {
        const size = async () => (await run(tx, 'select size from findings_progress')).rows[0].size;
        const [before, result] = [await size(), await work(tx)];
        if ((await size()) !== before && faults.commits-- > 0) throw new Error('the commit is lost');
        return result;
      }),
  });
  return new Stores(events, failingDb, state);
}

test('a run that fails half written shows nothing twice and counts nothing twice, and no write waits for it', async () => {
  const ledger = await start(await newPlace(), { wrap: failing });
  const cast = await story();
  const envelopes = await Promise.all(Array.from({ length: 140 }, () => act(cast.child, cast.sub)));
  const receipts = await Promise.all(envelopes.map((envelope) => receipt(envelope, cast.airline)));
  await ledger.load(cast, ...receipts);
  await itemsOf(ledger.client);

  faults.commits = Infinity;
  await ledger.load({}, ...envelopes);
  const uncommitted = "select count(*) as n from findings where item like '%retracted%'";
  await eventually(async () =>
    expect((await run(ledger.stores.readModels, uncommitted)).rows[0].n).toBeGreaterThan(100),
  );
  await ledger.load({}, await revoke(cast.root, cast.alice, { effectiveAt: fromNow(-HOUR) }));
  expect(await ledger.statusOf(cast.child)).toBe('REVOKED');

  faults.commits = 0;
  const items = await expectSameAsVerify(ledger);
  const count = (code, state) => items.filter((item) => item.code === code && item.state === state).length;
  expect([count('EVIDENCE_MISSING', 'retracted'), count('ALLOW_BEFORE_REVOCATION_KNOWN', 'open')]).toEqual([
    140, 140,
  ]);
});

test('a replica that lost the findings to another writes nothing until it has taken them over again', async () => {
  const ledger = await start(await newPlace());
  const cast = await story();
  await ledger.load(cast);
  await itemsOf(ledger.client);
  const progress = async () =>
    (await run(ledger.stores.readModels, 'select * from findings_progress')).rows[0];
  const { writer } = await progress();
  await run(ledger.stores.readModels, "update findings_progress set writer = 'another'");
  await ledger.load({}, await act(cast.child, cast.sub));
  expect(await itemsOf(ledger.client)).toMatchObject([{ code: 'ENVELOPE_WITHOUT_RECEIPT' }]);
  expect([writer, 'another']).not.toContain((await progress()).writer);
});
