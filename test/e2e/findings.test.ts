import fc from 'fast-check';
import { everyItem, LedgerClient } from '#client';
import { digestOf } from '#hacp';
import { rebuild } from '#ledger';
import { act, decide, fromNow, HOUR, mandate, party, receipt, revoke, story, usd } from '../support/cast.js';
import { confirmedStepsOf } from '../support/confirmations.js';
import { ask, chat, reject } from '../support/coop.js';
import { all } from '../support/feature.js';
import { comparable, expectSameAsVerify, itemsOf, openAfter } from '../support/findings.js';
import { historyOf, scripts } from '../support/histories.js';
import { start } from '../support/in-process.js';
import { newPlace } from '../support/ledger.js';
import { mishapScripts, mishapsOf } from '../support/mishaps.js';
import { overspendingOf } from '../support/overspending.js';
import { eventually } from '../support/processes.js';
import { runs, slowTest } from '../support/quick.js';

const place = await newPlace();
let [ledger, other] = [await start(place), await start(place)];
const [everyone, spenders] = [[], []];
const SEED = Number(process.env.TEST_SEED ?? 12);

const clientFor = async ({ id }) =>
  new LedgerClient({ ...ledger, token: await ledger.token(['reader'], [id]), retries: 0 });
const changes = (items) => items.map(({ code, state }) => `${code} ${state}`);

/** Sends steps in batches of a few, to either replica. */
async function play(steps, batchLength) {
  for (let i = 0; i < steps.length; i += batchLength) {
    const { client } = (i / batchLength) % 3 === 2 ? other : ledger;
    const some = steps.slice(i, i + batchLength);
    const records = some.filter((step) => typeof step !== 'function');
    if (records.length > 0) await client.recordLines(records.map((record) => JSON.stringify(record)));
    for (const step of some) if (typeof step === 'function') await step(client);
    // Now and then search catches up, so that earlier actions are found both in its index and in memory.
    if ((i / batchLength) % 5 === 4) await ledger.http('/v1/records?limit=1');
  }
}

describe('for random histories in random order', () => {
  test('the open findings equal those of verify, halfway and at the end', async () => {
    const property = fc.asyncProperty(
      mishapScripts(36),
      scripts(10),
      fc.integer({ min: 2, max: 9 }),
      async (script, odd, batchLength) => {
        const [{ parties, steps }, history] = [await mishapsOf(script), await historyOf(odd)];
        everyone.push(parties);
        await ledger.register([...parties, ...history.parties]);
        const confirmed = await confirmedStepsOf(ledger.client, script.steps.slice(0, 3), parties);
        await play([...confirmed.slice(0, 6), ...steps.slice(0, 35)], batchLength);
        if (everyone.length <= 3) await expectSameAsVerify(other);
        await play([...confirmed.slice(6), ...steps.slice(35), ...history.records], batchLength);
      },
    );
    await fc.assert(property, {
      seed: SEED,
      numRuns: runs(9),
      endOnFailure: true,
    });
    const items = await expectSameAsVerify(ledger);
    expect(new Set(items.map(({ code }) => code)).size).toBeGreaterThanOrEqual(14);
    expect(changes(items)).toEqual(
      expect.arrayContaining(['EVIDENCE_TERMS_DIFFER open', 'EVIDENCE_TERMS_DIFFER erased']),
    );
  });

  test('so they do under totals, with reservations, outcomes and reviews, and across a restart', async () => {
    const property = fc.asyncProperty(
      fc.noShrink(fc.noBias(fc.nat())),
      fc.integer({ min: 1, max: 9 }),
      async (seed, batchLength) => {
        const { parties, steps } = await overspendingOf(seed);
        await ledger.register(parties);
        await play(steps.slice(0, 40), batchLength);
        if (spenders.push(parties) <= 2) {
          await expectSameAsVerify(other);
          await Promise.all([ledger.close(), other.close()]);
          [ledger, other] = [await start(place), await start(place)];
        }
        await play(steps.slice(40), batchLength);
      },
    );
    await fc.assert(property, { seed: SEED, numRuns: runs(12), endOnFailure: true });
    expect(changes(await expectSameAsVerify(ledger))).toEqual(
      expect.arrayContaining([
        ...[
          'ALLOW_OVER_BUDGET open',
          'ALLOW_WITHOUT_RESERVATION open',
          'ALLOW_WITHOUT_RESERVATION retracted',
        ],
        ...['ALLOW_WITHOUT_APPROVAL open', 'OUTCOME_UNKNOWN open', 'OUTCOMES_CONFLICT open'],
      ]),
    );
  });

  test('each filter selects the findings about the records that a search selects', async () => {
    const open = await itemsOf(ledger.client, { state: 'open' });
    const [{ about }] = open.filter((item) => item.about.decisionId);
    const { items: receipts } = await ledger.client.search({ kind: 'receipt', limit: 3 });
    const queries = [
      ...[...everyone[0], ...spenders[0]].flatMap(({ id }) => [
        { principal: id },
        { agent: id },
        { receiver: id, severity: 'violation' },
      ]),
      ...receipts.map(({ record: { actionDigest } }) => ({ actionDigest })),
      { decision: open.find((item) => item.about.mandateId).about.mandateId },
      { action: 'hotel.book', agent: everyone[0][2].id },
      { decision: about.decisionId, clock: 'claimed', from: fromNow(60_000) },
    ];
    for (const { severity, ...query } of queries) {
      const selected = new Set(
        (await all(everyItem((page) => ledger.client.search({ ...query, ...page })))).map(
          ({ index }) => index,
        ),
      );
      const expected = open.filter(
        (item) => selected.has(item.index) && item.severity === (severity ?? item.severity),
      );
      expect([query, await itemsOf(ledger.client, { ...query, severity, state: 'open' })]).toEqual([
        query,
        expected,
      ]);
      expect(comparable(openAfter(await itemsOf(ledger.client, { ...query, severity })))).toEqual(
        comparable(expected),
      );
    }
    expect((await ledger.client.findings({ state: 'open', order: 'desc', limit: 5 })).items).toEqual(
      open.slice(-5).reverse(),
    );
  });

  test('a party-limited reader is told only of records that it may read', async () => {
    const logged = await all(everyItem((page) => ledger.client.search(page)));
    let told = 0;
    for (const reader of [...everyone.slice(0, 2).flat(), ...spenders[0]]) {
      const client = await clientFor(reader);
      const visible = await all(everyItem((page) => client.search(page)));
      const shown = JSON.stringify(visible.map(({ record }) => record));
      const items = await itemsOf(client);
      const text = JSON.stringify(items);
      expect(items.filter(({ index }) => !visible.some((each) => each.index === index))).toEqual([]);
      expect(logged.filter(({ record: { id } }) => id && text.includes(id) && !shown.includes(id))).toEqual(
        [],
      );
      told += items.length;
    }
    expect(told).toBeGreaterThan(20);
  });

  test('a rebuild, under a running replica, gives the same items under the same cursors', async () => {
    const before = await itemsOf(ledger.client);
    await other.close();
    await rebuild(ledger.config);
    const after = await eventually(() => itemsOf(ledger.client));
    // What was found in a Co-Op session before its erasure cannot be found again.
    const erased = before
      .filter(({ code }) => code === 'EVIDENCE_NOT_DISCLOSED')
      .map(({ about }) => about.decisionId);
    const lasting = (items) => items.filter(({ about }) => !erased.includes(about.decisionId));
    expect(lasting(after)).toEqual(lasting(before));
    expect(comparable(openAfter(after))).toEqual(comparable(openAfter(before)));
    other = await start(place);
  });

  test('after a restart, old nonces and totals still count', async () => {
    const cast = await story();
    const envelope = await act(cast.child, cast.sub, { amount: usd('400') });
    await ledger.load(cast, envelope, await receipt(envelope, cast.airline));
    const { cursor } = await ledger.client.findings({ order: 'desc', limit: 1 });
    await Promise.all([ledger.close(), other.close()]);
    ledger = other = await start(place);
    await ledger.load({}, await receipt(envelope, cast.airline));
    expect(changes((await ledger.client.findings({ cursor })).items)).toEqual([
      ...['TOTAL_EXCEEDS_MANDATE open', 'TOTAL_EXCEEDS_MANDATE open', 'ALLOW_REPLAYED open'],
    ]);
  });
});

describe('for random histories with erasures in them', () => {
  const erasing = {};
  beforeAll(async () => {
    erasing.place = await newPlace();
    [ledger, other] = [await start(erasing.place), await start(erasing.place)];
  });

  /** Ends a person's chains, and erases them with whatever has been logged under them since. */
  async function erase({ id }) {
    await other.client.revokeParty({ party: id, reason: 'Left.' });
    const { entries } = await other.client.erasures
      .erase({ principal: id, reason: 'asked for' })
      .catch((error) => {
        if (error.code !== 'NOT_FOUND') throw error;
        return { entries: 0 };
      });
    erasing.entries = (erasing.entries ?? 0) + entries;
  }

  /** No item may name an erased record that no record left in the log names. */
  async function expectNoErasedText(items, steps) {
    const left = await ledger.bundle();
    const gone = steps.filter(({ id }) => id && !left.includes(JSON.stringify(id)));
    const text = JSON.stringify(items);
    expect(gone.filter(({ id }) => text.includes(id))).toEqual([]);
  }

  slowTest(
    'the open findings equal those of verify after each erasure, and after the late records',
    async () => {
      const property = fc.asyncProperty(
        mishapScripts(30),
        scripts(16),
        fc.integer({ min: 2, max: 9 }),
        async (script, odd, batchLength) => {
          const [mishaps, history] = [await mishapsOf(script), await historyOf(odd)];
          const spending = await overspendingOf(script.seed);
          await ledger.register([...mishaps.parties, ...history.parties, ...spending.parties]);
          const all = [mishaps.steps, history.records, spending.steps];
          const [early, late] = [
            all.flatMap((steps) => steps.slice(0, -5)),
            all.flatMap((steps) => steps.slice(-5)),
          ];
          await play(early, batchLength);
          for (const person of [
            mishaps.parties[script.seed % 2],
            history.parties[script.seed % 3],
            spending.parties[0],
          ]) {
            await erase(person);
            await expectNoErasedText(await expectSameAsVerify(ledger), early);
          }
          await play(late, batchLength);
          await expectSameAsVerify(other);
        },
      );
      await fc.assert(property, { seed: SEED, numRuns: runs(3), endOnFailure: true });
      expect(erasing.entries).toBeGreaterThan(50);
      expect(changes(await itemsOf(ledger.client))).toEqual(
        expect.arrayContaining(['RECEIPT_UNDER_ERASED_CHAIN open', 'ALLOW_OUT_OF_SCOPE erased']),
      );
    },
  );

  test('so they do for what rests on another chain: a nonce, a supersession and a total', async () => {
    const [gone, kept] = [await story(), await story()];
    const { alice, agent, sub, airline } = kept;
    const superseding = await decide(alice, { supersedes: [kept.decision.id] });
    const stray = await mandate(kept.root, agent, sub, { decisionRef: gone.decision.id });
    const envelopes = await Promise.all(
      [gone.child, stray, kept.child, kept.child, kept.child, kept.child].map((under, i) =>
        act(under, sub, { amount: usd('400') }, { nonce: i % 2 ? `${i}` : 'shared' }),
      ),
    );
    const receipts = [];
    for (const envelope of envelopes)
      receipts.push(await receipt(envelope, airline, {}, new Date(Date.now() + receipts.length)));
    await ledger.load(gone);
    await ledger.load(kept, superseding, stray, ...envelopes, ...receipts);
    const { cursor } = await ledger.client.findings({ order: 'desc', limit: 1 });
    await erase(gone.alice);
    await ledger.load({}, await revoke(superseding, alice));
    await ledger.client.erasures.erase({ decision: superseding.id, reason: 'asked for' });
    await expectNoErasedText(await expectSameAsVerify(ledger), [
      superseding,
      stray,
      ...envelopes,
      ...receipts,
    ]);
    expect(changes((await ledger.client.findings({ cursor, decision: kept.decision.id })).items)).toEqual(
      expect.arrayContaining([
        'ALLOW_REPLAYED erased',
        'SUPERSEDED_DECISION erased',
        'TOTAL_EXCEEDS_MANDATE open',
      ]),
    );
  });

  test('and after a rebuild, which needs no erased body', async () => {
    const before = await itemsOf(ledger.client, { state: 'open' });
    await other.close();
    await rebuild(ledger.config);
    const after = await eventually(() => itemsOf(ledger.client, { state: 'open' }));
    const lasting = (items) => items.map(({ id, about }) => JSON.stringify([id, about])).sort();
    expect(lasting(after)).toEqual(lasting(before));
    await expectSameAsVerify(ledger);
  });
});

describe('one story', () => {
  let cast;
  beforeAll(async () => {
    ledger = await start(await newPlace());
    await ledger.load((cast = await story()));
  });

  test('a follower hears of a violation in words, and of a notice that late evidence clears', async () => {
    const envelope = await act(cast.child, cast.sub, { amount: usd('700.5') });
    const allow = await receipt(envelope, cast.airline);
    const stream = ledger.client.followFindings({ principal: cast.alice.id });
    const next = async () => (await stream.next()).value;
    await ledger.load({}, allow);
    const missing = await next();
    expect(missing).toMatchObject({ code: 'EVIDENCE_MISSING', state: 'open', recordId: allow.id });
    await ledger.load({}, envelope);
    expect(await next()).toMatchObject({
      ...{ code: 'ALLOW_OUT_OF_SCOPE', severity: 'violation', state: 'open', logSize: await ledger.size() },
      about: {
        principal: cast.alice.id,
        agent: cast.sub.id,
        receiver: cast.airline.id,
        action: 'flight.book',
        amount: '700.50',
        currency: 'USD',
      },
    });
    expect(await next()).toMatchObject({ id: missing.id, state: 'retracted' });
    await stream.return();

    const page = await ledger.client.findings({ cursor: missing.cursor, limit: 1 });
    const last = await ledger.client.findings({ cursor: page.next });
    expect([page.cursor, changes(last.items), last.next]).toEqual([
      page.next,
      ['EVIDENCE_MISSING retracted'],
      null,
    ]);
    expect(await ledger.client.findings({ cursor: last.cursor })).toEqual({
      items: [],
      next: null,
      cursor: last.cursor,
    });
  });

  test('the principal is told everything, the receiver the code, and a stranger who names the Mandate nothing', async () => {
    const mallory = party('mallory');
    await ledger.load({ parties: [mallory] }, await receipt(await act(cast.child, cast.sub), mallory));
    const open = async (reader, query) => itemsOf(await clientFor(reader), { state: 'open', ...query });
    expect(await open(cast.alice)).toEqual(await itemsOf(ledger.client, { state: 'open' }));
    const [own, ...more] = await open(cast.airline);
    expect([own.code, own.related, own.about.agent, own.about.amount, more]).toEqual([
      'ALLOW_OUT_OF_SCOPE',
      [],
      undefined,
      undefined,
      [],
    ]);
    expect(await open(cast.airline, { agent: cast.sub.id })).toEqual([]);
    expect(await open(mallory)).toEqual([]);

    const [lure, hidden] = [await decide(mallory), await act({ id: 'urn:secret' }, cast.sub)];
    await ledger.load({}, lure, hidden, await receipt(hidden, mallory, { mandateRef: lure.id }));
    expect(await itemsOf(await clientFor(mallory))).toEqual([]);
  });

  test("a rejection is found once its question is logged, is never quoted, and goes with its session's erasure", async () => {
    const cite = async (session, entry) => {
      const { digest } = await ledger.client.recordCoop(session, entry);
      const decision = await decide(cast.alice, {
        evidence: [{ digest, disclosure: 'DIGEST_ONLY', mediaType: 'application/json' }],
      });
      await ledger.load({}, decision);
      return () => itemsOf(ledger.client, { decision: decision.id });
    };
    const [typed, refused] = [
      await cite('one', chat('q', 'secret words', [])),
      await cite('two', reject('q', 'secret words')),
    ];
    expect(changes(await typed())).toEqual(['EVIDENCE_NOT_BOUND open']);
    await ledger.client.recordCoop('one', ask('q'));
    expect(JSON.stringify(await expectSameAsVerify(ledger))).not.toContain('secret words');
    expect(changes(await itemsOf(await clientFor(cast.alice))).join()).not.toContain('REJECTION');
    await ledger.client.eraseSession('one');
    expect(changes(await typed())).toEqual([
      'EVIDENCE_NOT_BOUND open',
      'EVIDENCE_WAS_REJECTION open',
      'EVIDENCE_NOT_DISCLOSED open',
      'EVIDENCE_NOT_BOUND erased',
      'EVIDENCE_WAS_REJECTION erased',
    ]);
    expect(changes(await refused())).toEqual(['EVIDENCE_WAS_REJECTION open', 'EVIDENCE_NOT_BOUND open']);
    await expectSameAsVerify(ledger);
  });

  test('a growing total keeps its first item and its latest, and a late chain and revocation reach a long run of replays', async () => {
    const late = await story();
    const at = (i) => new Date(Date.now() + HOUR + (i % 7) * 1000);
    const envelopes = await Promise.all(
      Array.from({ length: 150 }, () => act(late.child, late.sub, undefined, { nonce: 'same' })),
    );
    const pairs = await Promise.all(
      envelopes.map(async (envelope, i) => [envelope, await receipt(envelope, late.airline, {}, at(i))]),
    );
    await ledger.load({ parties: late.parties }, ...pairs.slice(3).flat());
    await ledger.load({}, late.child, late.decision);
    await ledger.load({}, late.root);
    for (const pair of pairs.slice(0, 3)) await ledger.load({}, ...pair);
    await ledger.load({}, await revoke(late.decision, late.alice));
    const items = await expectSameAsVerify(ledger);
    expect(
      items.filter(({ recordId }) => recordId === late.root.id).map(({ message }) => parseInt(message)),
    ).toEqual([147, 150]);
  });

  test('a chain that leads to a link of the wrong kind is invalid, though no action has needed that link yet', async () => {
    const odd = await story();
    const stray = await mandate(odd.decision, odd.alice, odd.sub, { decisionRef: odd.root.id });
    const envelope = await act(stray, odd.sub);
    await ledger.load(odd, stray, envelope, await receipt(envelope, odd.airline));
    expect(changes(await itemsOf(ledger.client, { receiver: odd.airline.id }))).toEqual([
      'ALLOW_ON_INVALID_CHAIN open',
    ]);
  });

  test('replays that arrive newest first give one item each, and a descending page skips none that came meanwhile', async () => {
    const envelope = await act(cast.child, cast.sub, { amount: usd('1') });
    const query = { actionDigest: digestOf(envelope), severity: 'violation' };
    const replay = async (i) =>
      ledger.load({}, await receipt(envelope, cast.airline, {}, new Date(Date.now() - i * 1000)));
    await ledger.load({}, envelope);
    for (let i = 0; i < 6; i++) await replay(i);
    const first = await ledger.client.findings({ ...query, order: 'desc', limit: 2 });
    await replay(6);
    const { cursor } = await ledger.client.findings({ ...query, order: 'desc', cursor: first.next });
    const items = await itemsOf(ledger.client, query);
    expect(items).toHaveLength(6);
    expect((await ledger.client.findings({ ...query, cursor })).items.at(-1)).toEqual(items.at(-1));
  });

  test.each([
    ['principle=x', 'principle'],
    ['from=2026-13-01', 'from'],
    ['actionDigest=abc', 'actionDigest'],
    ['cursor=1.2', 'cursor'],
    ['cursor=99999999', 'cursor'],
  ])('%s is refused by name', async (query, name) => {
    for (const path of ['/v1/findings', '/v1/findings/stream'])
      expect((await ledger.http(`${path}?${query}`)).json).toMatchObject({
        status: 400,
        detail: expect.stringContaining(name),
      });
  });

  test('an identity that matches nothing gives an empty page', async () => {
    expect((await ledger.http('/v1/findings?principal=nobody')).json).toEqual({
      items: [],
      next: null,
      cursor: String(await ledger.size()),
    });
  });
});
