import fc from 'fast-check';
import { digestOf } from '#hacp';
import { fsck, rebuild } from '#ledger';
import { LIMITS } from '#rules';
import { range } from '#storage';
import { isErased } from '../../apps/ledger/src/core/index.js';
import { Clock } from '../../apps/ledger/src/core/sign/clock.js';
import { act, decide, fromNow, HOUR, mandate, receipt, revoke, story, usd } from '../support/cast.js';
import { openLog } from '../support/core-log.js';
import { extendedHistoryOf } from '../support/extended-histories.js';
import { outcome, review } from '../support/extensions.js';
import { all } from '../support/feature.js';
import { scripts } from '../support/histories.js';
import { newPlace } from '../support/ledger.js';
import { device, personalKeyEntry } from '../support/personal-keys.js';
import { IS_QUICK, loadTest, runs, slowTest } from '../support/quick.js';
import { tracesIn } from '../support/stored-bytes.js';

const refusedWith = (promise, code) => expect(promise).rejects.toMatchObject({ code });

const ahead = (ms) =>
  new Clock({
    wall: () => Date.now() + ms,
    steady: () => performance.now(),
    sinceBoot: () => performance.now(),
  });

/** A story whose Mandates have expired. */
async function expiredStory() {
  const cast = await story();
  const root = await mandate(cast.decision, cast.alice, cast.agent, { notAfter: fromNow(-HOUR) });
  const child = await mandate(root, cast.agent, cast.sub);
  return { ...cast, root, child, chain: [cast.decision, root, child] };
}

async function logged(log, making = story()) {
  const cast = await making;
  await log.given(...cast.parties);
  await log.given(...cast.chain);
  return cast;
}

async function rebuilt(place, log, options) {
  await log.close();
  await rebuild(log.config);
  return openLog(place, options);
}

test('a revoked chain stays REVOKED by every cause and any other is UNKNOWN, on a warm replica and after a rebuild', async () => {
  const place = await newPlace();
  const [log, other] = [await openLog(place), await openLog(place)];
  const [revoked, stolen, left] = [await logged(log), await logged(log), await logged(log)];
  const [partly, scheduled, plain] = [
    await logged(log, expiredStory()),
    await logged(log, expiredStory()),
    await logged(log, expiredStory()),
  ];
  const untouched = await logged(log);
  const now = { reason: 'Gone.', effectiveAt: fromNow(0) };
  await log.given(
    await revoke(revoked.decision, revoked.alice),
    {
      kind: 'key-change',
      record: { verificationMethod: stolen.alice.verificationMethod, change: 'compromised', ...now },
    },
    { kind: 'party-revocation', record: { party: left.alice.id, ...now } },
    await revoke(partly.child, partly.alice),
    await revoke(scheduled.root, scheduled.alice, { effectiveAt: fromNow(HOUR) }),
    await revoke(plain.decision, plain.airline),
  );
  const erased = [revoked, stolen, left, partly, scheduled, plain];
  const links = erased.flatMap(({ chain }) => chain);
  const before = await other.judge(links);
  const expected = before.map((each) => ({
    ...each,
    status: each.status === 'REVOKED' ? 'REVOKED' : 'UNKNOWN',
  }));
  expect(expected.map(({ status }) => status[0]).join('')).toBe('RRRRRRRRRUURUUUUUU');
  const feedOf = ({ ledger }) =>
    ledger.read(async ({ snapshot }) => [snapshot.roots.feedRoot, await snapshot.feedItems(0)]);
  const feed = await feedOf(log);

  await log.erase(...erased.map(({ decision }) => decision));
  expect(await other.judge(links)).toEqual(expected);
  await other.close();
  await log.complete();
  const later = ahead(2 * HOUR);
  await fsck(log.config);
  const fresh = await rebuilt(place, log);
  expect(await fresh.judge(links)).toEqual(expected);
  expect(await feedOf(fresh)).toEqual(feed);
  expect(await fresh.statuses(...untouched.chain)).toEqual(Array(3).fill('NOT_REVOKED'));
  expect(await fresh.judge([revoked.child], fromNow(-HOUR))).toMatchObject([{ status: 'UNKNOWN' }]);
  expect(await (await openLog(place, { clock: later })).statuses(...scheduled.chain)).toEqual([
    'UNKNOWN',
    'REVOKED',
    'REVOKED',
  ]);
});

describe('on one log', () => {
  let place, log;
  beforeAll(async () => void (log = await openLog((place = await newPlace()))));

  test("a live chain is refused, and a stranger's Mandate makes none live and none ended", async () => {
    const [live, ended] = [await logged(log), await logged(log, expiredStory())];
    const bare = await decide(live.alice);
    await log.given(
      bare,
      await mandate(bare, live.airline, live.airline, { notAfter: fromNow(-HOUR) }),
      await mandate(ended.decision, live.airline, live.airline),
      await revoke(live.decision, live.alice, { effectiveAt: fromNow(HOUR) }),
      await revoke(live.child, live.alice),
    );
    const size = (await log.ledger.readSigned()).size;
    for (const decision of [live.decision, bare])
      await refusedWith(log.erase(ended.decision, decision), 'CHAIN_LIVE');
    expect((await log.ledger.readSigned()).size).toBe(size);

    const [{ record }] = await log.erase(ended.decision);
    expect(record.decisions[0].entries.map(({ kind }) => kind)).toEqual([
      'mandate',
      'mandate',
      'mandate',
      'decision',
    ]);
    const named = { ...record.decisions[0].entries[0], index: 1 };
    const forged = (entry) =>
      log.send({
        kind: 'erasure',
        record: { ...record, decisions: [{ ...record.decisions[0], entries: [entry] }] },
      });
    await refusedWith(forged(named), 'TYPE_NOT_SUPPORTED');
    expect(() => forged({ ...named, kind: 'key' })).toThrow('kind');
  });

  test('an erasure is refused after a new Mandate, revocation or erasure, and leaves a new Receipt for the next', async () => {
    const [cast, second] = [await logged(log, expiredStory()), await logged(log, expiredStory())];
    const { alice, agent, sub, airline, decision, root, child } = cast;
    const races = [
      async () => log.given(await mandate(root, agent, airline)),
      async () => log.given(await revoke(child, alice)),
      () => log.erase(second.decision),
    ];
    for (const race of races) {
      const chosen = await log.erasable(decision);
      await race();
      await refusedWith(all(log.steps(chosen)), 'ERASURE_OUTDATED');
    }

    const envelope = await act(child, sub);
    await log.given(envelope);
    const chosen = await log.erasable(decision);
    const [raced] = await log.given(await receipt(envelope, airline), await revoke(root, second.airline));
    await log.ledger.read(({ snapshot }) => snapshot.search());
    await all(log.steps(chosen));
    await log.complete();
    await fsck(log.config);
    expect(await log.statuses(root, child)).toEqual(['UNKNOWN', 'REVOKED']);
    const [late] = await log.given(await outcome(envelope, airline));
    const [{ record }] = await log.erase(decision);
    expect(record.decisions[0].entries.map(({ index }) => index).sort()).toEqual(
      [raced, raced + 1, late].sort(),
    );
    expect((await log.erasable(decision))[0].entries).toEqual([]);
  });

  test('an erasure is refused after a reservation by a replica whose clock is behind', async () => {
    const ownPlace = await newPlace();
    const slow = await openLog(ownPlace);
    const { decision, child, sub, airline } = await logged(slow);
    const fast = await openLog(ownPlace, { clock: ahead(25 * HOUR) });
    const chosen = await fast.erasable(decision);
    await slow.reserve(await act(child, sub), airline);
    await refusedWith(all(fast.steps(chosen)), 'ERASURE_OUTDATED');
  });

  test('what is sent again never comes back, and the text leaves the stores', async () => {
    const secret = {
      intent: { type: 'flight.book', statement: 'To the clinic in Zermatt.' },
      constraints: { maxTotalAmount: usd('987654.32') },
    };
    const { alice, agent, sub, airline, decision, root, child } = await logged(log, story(secret));
    const envelope = await act(child, sub, { amount: usd('7654.32') });
    await log.reserve(envelope, airline);
    const allow = await receipt(envelope, airline);
    const records = [
      envelope,
      allow,
      await outcome(envelope, airline),
      await review(allow, alice),
      await revoke(root, alice, { reason: 'A diagnosis.' }),
    ];
    const indexes = await log.given(...records);
    const needles = ['Zermatt', '7654.32', 'A diagnosis.', child.id, allow.id, envelope.nonce];
    const traces = () => tracesIn(place.LEDGER_DATA_DIR, place.LEDGER_EVENT_STORE_URL, needles);
    expect(await traces()).toEqual(needles);
    const older = await log.ledger.readSigned();

    await log.erase(decision);
    await refusedWith(older.events([indexes[0]]), 'ERASED');
    for (const again of [
      decision,
      root,
      child,
      await mandate(root, agent, sub),
      await mandate(decision, alice, agent),
    ])
      await refusedWith(log.send(again), 'ERASED');
    await refusedWith(log.reserve(envelope, airline), 'ERASED');
    await refusedWith(log.reserve(await act(root, agent), airline), 'ERASED');
    expect(await log.complete()).toMatchObject({ pending: 0, needsMigration: false });
    log = await rebuilt(place, log);
    expect(await log.given(...records)).toEqual(indexes);
    expect(await traces()).toEqual([]);
    expect(await log.send(await revoke(child, alice))).toMatchObject({ standing: 'pending' });
    expect((await log.send(await receipt(envelope, airline))).leaf).toBeDefined();
  });

  test('a personal key can still revoke and supersede what is erased', async () => {
    const { alice, decision } = await logged(log, expiredStory());
    const phone = device(alice.id, 'phone');
    await log.given(await personalKeyEntry(phone, alice));
    await log.erase(decision);
    await log.given(await revoke(decision, phone), await decide(phone, { supersedes: [decision.id] }));
    await refusedWith(log.send(await revoke({ id: 'never logged' }, phone)), 'CHAIN_NOT_RECORDED');
  });

  test('a Mandate under two Decisions goes with either, and a Receipt goes by its envelope', async () => {
    const [ended, live] = [await logged(log), await logged(log)];
    const both = await mandate(ended.root, ended.agent, live.sub, { decisionRef: live.decision.id });
    const [ours, theirs] = [await act(ended.child, ended.sub), await act(live.child, live.sub)];
    const indexes = await log.given(
      ...[both, ours, await receipt(ours, live.airline, { mandateRef: live.child.id })],
      ...[theirs, await receipt(theirs, live.airline, { mandateRef: ended.child.id })],
      await revoke(ended.decision, ended.alice),
    );
    const [, erasable] = await log.erasable(live.decision, ended.decision);
    await all(log.steps([erasable]));
    const events = await log.ledger.read(({ snapshot }) => snapshot.eventsOrErased(indexes));
    expect(events.map(isErased)).toEqual([true, true, true, false, false, true]);
    expect(await log.statuses(both, live.child)).toEqual(['REVOKED', 'NOT_REVOKED']);
    await log.complete();
    await fsck(log.config);
  });
});

loadTest(
  'between the entries of a large erasure every status holds, the stores are sound, and a restart finds the rest',
  async () => {
    const place = await newPlace();
    let log = await openLog(place);
    const { alice, agent, sub, airline, decision, root, child } = await logged(
      log,
      story({ constraints: { maxUses: 1000 } }),
    );
    const wide = await mandate(root, agent, sub, {
      audience: range(0, LIMITS.listItems).map((i) => `https://${i}.example`),
    });
    const mandates = await Promise.all(range(0, 1100).map(() => mandate(child, sub, airline)));
    const envelopes = await Promise.all(range(0, 250).map(() => act(child, sub)));
    await log.given(wide, ...mandates);
    await Promise.all(envelopes.map((envelope) => log.reserve(envelope, airline)));
    await log.given(
      ...(await Promise.all(
        envelopes.map((each, i) => (i % 2 ? outcome(each, airline, 'FAILED') : receipt(each, airline))),
      )),
    );
    await log.given(await revoke(root, alice));

    const records = [];
    for (let step = 0; ; step++) {
      const { value } = await log.steps(await log.erasable(decision)).next();
      if (!value) break;
      records.push(value.record);
      expect(new Set(await log.statuses(root, child, wide, ...mandates))).toEqual(new Set(['REVOKED']));
      await refusedWith(log.send(await mandate(decision, alice, agent)), 'ERASED');
      const isDone = value.record.decisions[0].entries.at(-1).kind === 'decision';
      expect(await log.ledger.read(({ snapshot }) => snapshot.erasures.unfinished())).toHaveLength(
        isDone ? 0 : 1,
      );
      if (step === 0) await log.given(await outcome(envelopes.at(-2), airline, 'FAILED'));
      await fsck(log.config);
      if (step % 2 === 0) await log.complete();
      await fsck(log.config);
      log = await rebuilt(place, log);
    }
    expect(records.length).toBeGreaterThan(3);
    expect(records.flatMap(({ decisions }) => decisions[0].entries)).toHaveLength(4 + 1100 + 750 + 2);
  },
  300_000,
);

slowTest(
  'whatever the history, an erasure changes no other status, and leaves what a rebuild gives',
  async () => {
    const property = fc.asyncProperty(scripts(25), async (script) => {
      const place = await newPlace();
      const log = await openLog(place);
      const { parties, records, alice, airline, budget } = await extendedHistoryOf(script);
      await log.given(...parties);
      for (const record of records) {
        const envelope =
          record.type === 'reservation' && records.find((each) => digestOf(each) === record.actionDigest);
        await (envelope ? log.reserve(envelope, airline) : log.send(record)).catch(
          (error) => error.code ?? Promise.reject(error),
        );
      }
      if (script.order[0] % 2) await log.given(await revoke(budget, alice));
      const links = records.filter(({ type }) => type === 'decision' || type === 'mandate');
      const known = await log.ledger.read(({ snapshot }) => snapshot.facts.links(links.map(({ id }) => id)));
      const decisions = [...known.values()].filter(({ kind }) => kind === 'decision');
      const before = await log.judge(links);
      const chosen = (await log.erasable(...decisions)).filter(({ refusal }) => !refusal);
      const gone = new Set(chosen.flatMap(({ entries }) => entries.map(({ index }) => index)));
      const expected = before.map((each, i) =>
        gone.has(known.get(links[i].id)?.index) && each.status !== 'REVOKED'
          ? { ...each, status: 'UNKNOWN' }
          : each,
      );

      await all(log.steps(chosen));
      expect(await log.judge(links)).toEqual(expected);
      await fsck(log.config);
      await log.complete();
      await fsck(log.config);
      const fresh = await rebuilt(place, log);
      expect(await fresh.judge(links)).toEqual(expected);
      const events = await fresh.ledger.read(({ snapshot }) =>
        snapshot.eventsOrErased(range(0, snapshot.size)),
      );
      expect(new Set(events.filter(isErased).map(({ index }) => index))).toEqual(gone);
      await fresh.close();
    });
    await fc.assert(property, {
      seed: Number(process.env.TEST_SEED ?? 7),
      numRuns: IS_QUICK ? 2 : runs(15),
      endOnFailure: true,
    });
  },
  300_000,
);
