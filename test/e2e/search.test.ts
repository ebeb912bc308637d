import fc from 'fast-check';
import { digestOf, isValidlyDelegated } from '#hacp';
import { fsck } from '#ledger';
import { chainAmong, contentOf, decisionIdOf, isWhole, linkOf, owners, selectableOf, selects } from '#rules';
import { run } from '#sql';
import { act, receipt, story } from '../support/cast.js';
import { extendedHistoryOf, sendRecords } from '../support/extended-histories.js';
import { scripts } from '../support/histories.js';
import { start } from '../support/in-process.js';
import { newPlace } from '../support/ledger.js';
import { eventually } from '../support/processes.js';
import { IS_QUICK } from '../support/quick.js';

const place = await newPlace();
const ledger = await start(place);
const send = (records, to = ledger) => to.client.recordLines(records.map((record) => JSON.stringify(record)));

async function indexesOf(query, token) {
  const found = [];
  for (let cursor = query.cursor; cursor !== null;) {
    const members = { limit: 1000, ...query, ...(cursor !== undefined && { cursor }) };
    const { json } = await ledger.http(`/v1/records?${new URLSearchParams(members)}`, { token });
    found.push(
      ...json.items.filter(({ record }) => record.proof ?? record.attestation).map(({ index }) => index),
    );
    cursor = json.next;
  }
  return found;
}

/** The rule for a party's view, written naively over all the records. */
function maySee({ id, key }, { refs, parties: [signer], kind, action }, objects) {
  const links = new Map(objects.map((record) => [record.id, linkOf(record)]));
  const isOwned = (ref) => {
    const decision = links.has(ref) && links.get(decisionIdOf(links.get(ref)));
    return decision?.kind === 'decision' && owners(decision).includes(id);
  };
  const grants = (leaf) => {
    const chain = chainAmong(leaf.id, objects);
    const [decision, ...mandates] = [...chain.decisions, ...chain.mandates].map((link) =>
      objects.find((each) => each.id === link.id),
    );
    return (
      (leaf.subject === id || leaf.audience.some((name) => name === id || key.audiences?.includes(name))) &&
      isWhole(chain) &&
      chain.decisions.length === 1 &&
      isValidlyDelegated(decision, mandates) &&
      [decision, ...mandates].some((each) => each.id === refs[0])
    );
  };
  const isLink = kind === 'decision' || kind === 'mandate';
  return (
    signer === id ||
    (/reservation|outcome|review/.test(kind) && action.agent === id) ||
    refs.some(isOwned) ||
    (isLink && objects.filter(({ type }) => type === 'mandate').some(grants))
  );
}

test('wherever its runs end, search finds what the rules select and what each party may see', async () => {
  const kinds = new Set();
  const property = fc.asyncProperty(
    scripts(30),
    fc.integer({ min: 2, max: 12 }),
    async (script, runLength) => {
      const { parties, records, budget, airline } = await extendedHistoryOf(script);
      await ledger.register(parties);
      const cursor = (await ledger.size()) - 1;
      const entries = [];
      for (let i = 0; i < records.length; i += runLength) {
        for (const [n, { result, index }] of (
          await sendRecords(ledger, records.slice(i, i + runLength), records)
        ).entries())
          if (result === 'recorded' || index !== undefined)
            entries.push({ ...contentOf(records[i + n]), index });
        await ledger.http('/v1/records?limit=1');
      }
      for (const { kind } of entries) kinds.add(kind);
      const objects = entries
        .map(({ record }) => record)
        .filter(({ type }) => type === 'decision' || type === 'mandate');
      const envelopeOf = ({ record }) =>
        entries.find(
          (each) => each.kind === 'action-envelope' && digestOf(each.record) === record.actionDigest,
        );
      const selectables = entries.map((entry) => ({
        index: entry.index,
        ...selectableOf(entry, {
          envelope: envelopeOf(entry)?.record,
          receivers: entries
            .filter((each) => envelopeOf(each) === entry)
            .flatMap(({ record }) => record.verifier ?? []),
        }),
      }));
      const where = (test) => [...new Set(selectables.filter(test).map(({ index }) => index))];
      const find = (id) => objects.filter((record) => record.id === id).map(linkOf)[0];

      const queries = [
        ...objects
          .slice(0, 3)
          .flatMap(({ id }) => [{ decision: id }, { mandate: id }, { under: id, kind: 'receipt' }]),
        ...parties.slice(0, 2).map(({ id }) => ({ party: id })),
        ...parties
          .slice(parties.length - 3 - (runLength % 3))
          .slice(0, 3)
          .flatMap(({ id }) => [{ principal: id }, { agent: id }, { receiver: id }]),
        ...records
          .filter(({ actionDigest }) => actionDigest)
          .slice(0, 3)
          .map(({ actionDigest }) => ({ actionDigest })),
        { action: 'flight.book', verdict: 'DENY' },
        { action: 'flight.book', kind: 'action-envelope' },
        { verdict: 'ALLOW' },
        ...[
          { decision: budget.id },
          { receiver: airline.id },
          { action: 'flight.book' },
          { kind: 'outcome' },
        ],
        { clock: 'claimed', from: new Date(Date.now() + 60_000).toISOString() },
      ];
      for (const query of queries)
        expect([query, await indexesOf({ ...query, cursor })]).toEqual([
          query,
          where((each) => selects(query, each, find)),
        ]);
      for (const party of parties) {
        const token = await ledger.token(['reader'], [party.id]);
        const expected = where((each) => maySee(party, each, objects));
        expect(await indexesOf({ limit: 7 }, token)).toEqual(expected);
        expect(await indexesOf({ order: 'desc' }, token)).toEqual(expected.toReversed());
      }
    },
  );
  await fc.assert(property, { seed: 11, numRuns: IS_QUICK ? 2 : 6, endOnFailure: true });
  expect([...kinds]).toEqual(expect.arrayContaining(['reservation', 'outcome', 'review']));
});

test('a repeat is found before and after it is indexed, on any replica, and a late chain reveals a long run of Receipts', async () => {
  const cast = await story();
  const other = await start({ ...place, LEDGER_ROLES: 'ingest' });
  await ledger.register(cast.parties);
  const envelope = await act(cast.child, cast.sub);
  const receipts = await Promise.all(Array.from({ length: 1100 }, () => receipt(envelope, cast.airline)));
  const indexes = (await send(receipts)).map(({ index }) => index);
  const expectRepeats = async () => {
    for (const replica of [ledger, other])
      expect(
        (await send([receipts[0], receipts.at(-1)], replica)).map(({ result, index }) => [result, index]),
      ).toEqual([
        ['duplicate', indexes[0]],
        ['duplicate', indexes.at(-1)],
      ]);
  };
  await expectRepeats();

  // Nothing asks for it, so it is the background that catches up.
  await eventually(async () =>
    expect((await run(ledger.stores.readModels, 'select size from projections')).rows).toEqual([
      { size: indexes.at(-1) + 1 },
    ]),
  );
  await expectRepeats();

  const token = await ledger.token(['reader'], [cast.alice.id]);
  expect(await indexesOf({ kind: 'receipt' }, token)).toEqual([]);
  await send(cast.chain.toReversed());
  expect(await indexesOf({ kind: 'receipt' }, token)).toEqual(indexes);
});

test('those runs left the same tables as one run over the whole log', async () => {
  expect(await fsck(ledger.config)).toMatchObject({ size: await ledger.size() });
});
