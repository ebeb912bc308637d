import fc from 'fast-check';
import { ActionSheet } from '#evidence';
import { digestOf } from '#hacp';
import { act, fromNow, HOUR, receipt, story } from '../support/cast.js';
import { ask } from '../support/coop.js';
import { extendedHistoryOf, sendRecords } from '../support/extended-histories.js';
import { scripts } from '../support/histories.js';
import { start } from '../support/in-process.js';
import { linesOf, newPlace, once } from '../support/ledger.js';
import { runs } from '../support/quick.js';

const against = (text) => ({ against: () => once(Buffer.from(text)) });

test('no honest export is accused or gives a wrong total, whatever the filter, the reader, and what is logged afterwards', async () => {
  const property = fc.asyncProperty(scripts(30), async (script) => {
    const ledger = await start(await newPlace());
    const { parties, records, alice, agent, sub, airline, decision, root } = await extendedHistoryOf(script);
    const send = (some) => sendRecords(ledger, some, records);
    const [{ actionDigest }] = records.filter(({ type }) => type === 'receipt');
    await ledger.register(parties);
    await ledger.client.recordCoop('session', ask('q'));
    await send(records.slice(0, -5));
    const mallory = parties.at(-1);
    await ledger.client.revokeParty({ party: mallory.id, reason: 'Left.' });
    await ledger.client.markKeyCompromised({ verificationMethod: agent.verificationMethod, reason: 'Lost.' });

    const queries = [
      ...[{ principal: alice.id }, { agent: sub.id }, { receiver: airline.id }, { party: agent.id }],
      ...[{ decision: decision.id, verdict: 'ALLOW' }, { under: root.id }, { actionDigest }],
      ...[
        { kind: 'outcome' },
        { kind: 'review' },
        { kind: 'reservation' },
        { verdict: 'ALLOW', clock: 'claimed', to: fromNow(HOUR / 2) },
      ],
      ...[{ action: 'flight.book' }, { clock: 'claimed', from: fromNow(-HOUR / 2) }],
    ];
    const bundles = [];
    for (const query of queries) bundles.push([query, await ledger.bundle(query)]);
    for (const [i, { id }] of parties.entries()) {
      const token = await ledger.token(['reader'], [id]);
      for (const query of [{}, queries[(i + script.order[0]) % queries.length]])
        bundles.push([{ ...query, reader: id }, await ledger.bundle(query, token)]);
    }
    const { usage } = (await ledger.verify(await ledger.bundle())).summary;
    await send(records.slice(-5));
    const whole = await ledger.bundle({ disclose: 'true' });
    for (const [query, text] of bundles) {
      const { error, summary } = await ledger.verify(text, against(whole));
      expect([query, error]).toEqual([query, undefined]);
      for (const each of summary.usage.filter(({ complete }) => complete))
        expect([query, each]).toEqual([query, usage.find(({ id }) => id === each.id)]);
    }
  });
  await fc.assert(property, { seed: 12, numRuns: runs(3), endOnFailure: true });
});

test('a replay is not charged again in a later period, even under a Mandate that was never logged', async () => {
  const ledger = await start(await newPlace());
  const cast = await story();
  const envelope = await act(cast.child, cast.sub);
  const first = await receipt(envelope, cast.airline);
  const replay = await receipt(envelope, cast.airline, { evaluatedAt: fromNow(2 * HOUR) });
  await ledger.load({ parties: cast.parties }, envelope, first, replay);
  const text = await ledger.bundle({
    actionDigest: digestOf(envelope),
    clock: 'claimed',
    from: fromNow(HOUR),
  });
  const observer = new ActionSheet();
  const { findings } = await ledger.verify(text, { observer });
  expect(linesOf(text).at(-1).counts.receipt).toBe(2);
  expect(observer.finish(findings)).toMatchObject({
    rows: [{ receiptId: replay.id, findings: expect.arrayContaining(['ALLOW_REPLAYED']) }],
    totals: [],
  });
});
