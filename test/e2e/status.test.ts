import fc from 'fast-check';
import { chainAmong, chainDigestOf } from '#rules';
import { decide, fromNow, HOUR, iso, mandate, party, revoke, story } from '../support/cast.js';
import { serve } from '../support/ledger.js';
import { eventually } from '../support/processes.js';

const ledger = await serve();

async function loaded() {
  const cast = await story();
  await ledger.load(cast);
  return cast;
}

test('a statement is bound to its chain, its nonce and the freshness window', async () => {
  const { child, chain } = await loaded();
  const { json } = await ledger.http(`/v1/status/${child.id}?nonce=abc`);
  expect(json).toMatchObject({
    v: 1,
    type: 'status',
    status: 'NOT_REVOKED',
    nonce: 'abc',
    size: await ledger.size(),
  });
  expect(json.chainDigest).toBe(chainDigestOf(chainAmong(child.id, chain)));
  expect(Date.parse(json.expiresAt) - Date.parse(json.asOf)).toBe(30_000);
  expect(await ledger.http('/v1/status/absent')).toMatchObject({ status: 200, json: { status: 'UNKNOWN' } });
});

test('a revocation is pending until its authority can be seen, and a void one is logged to no effect', async () => {
  const { parties, alice, sub, decision, root, child } = await story();
  await ledger.register(parties);
  const early = await revoke(child, alice);
  expect((await ledger.client.record(early)).standing).toBe('pending');
  await ledger.load({}, child, decision, root);
  expect((await ledger.client.record(early)).standing).toBe('effective');
  expect(await ledger.statusOf(child)).toBe('REVOKED');

  const upwards = await revoke(root, sub);
  expect(await ledger.post(upwards)).toMatchObject({
    status: 403,
    json: { code: 'NOT_AUTHORIZED_TO_REVOKE' },
  });
  expect((await ledger.client.find(upwards.id)).standing).toBe('void');
  expect(await ledger.client.recordLines([JSON.stringify(upwards)])).toMatchObject([
    { result: 'rejected', code: 'NOT_AUTHORIZED_TO_REVOKE' },
  ]);
  expect(await ledger.statusOf(root)).toBe('NOT_REVOKED');
});

test('a scheduled revocation caps expiresAt, and then takes effect', async () => {
  const { alice, root, child } = await loaded();
  const effectiveAt = fromNow(2500);
  await ledger.client.record(await revoke(root, alice, { effectiveAt }));
  await eventually(async () => {
    const answer = await ledger.client.status(child.id);
    expect(answer.revocation).toMatchObject({ cause: 'revocation', effectiveAt });
    expect(answer.status).toBe('REVOKED');
    expect(answer.asOf >= effectiveAt).toBe(true);
  });
  const other = await loaded();
  const later = fromNow(25_000);
  await ledger.client.record(await revoke(other.root, other.alice, { effectiveAt: later }));
  expect(await ledger.client.status(other.child.id)).toMatchObject({
    status: 'NOT_REVOKED',
    expiresAt: later,
  });
});

test("an issuer's fast clock does not postpone its revocation", async () => {
  const { alice, root } = await loaded();
  await ledger.client.record(await revoke(root, alice, { createdAt: fromNow(HOUR) }));
  expect(await ledger.statusOf(root)).toBe('REVOKED');
});

test("a revocation outlives its revoker's key", async () => {
  const { sub, child } = await loaded();
  const revocation = await revoke(child, sub);
  await ledger.client.record(revocation);
  await ledger.client.markKeyCompromised({
    verificationMethod: sub.verificationMethod,
    reason: 'stolen',
    since: fromNow(-HOUR),
  });
  expect((await ledger.client.status(child.id)).revocation.cause).toBe('revocation');
  expect((await ledger.post(revocation)).status).toBe(200);
});

test('a stranger cannot mark a Decision superseded', async () => {
  const { decision } = await loaded();
  const mallory = party('mallory');
  await ledger.load({ parties: [mallory] }, await decide(mallory, { supersedes: [decision.id] }));
  expect((await ledger.client.status(decision.id)).supersededBy).toBeUndefined();
});

test('a chain that was asked about before shows each later mark at once', async () => {
  const { alice, decision, root, child } = await loaded();
  const askTwice = async () => (await ledger.client.status(child.id), ledger.client.status(child.id));
  expect((await askTwice()).supersededBy).toBeUndefined();
  const successor = await decide(alice, { supersedes: [decision.id] });
  await ledger.load({}, successor);
  expect(await ledger.client.status(child.id)).toMatchObject({
    status: 'NOT_REVOKED',
    supersededBy: [successor.id],
  });

  const other = await loaded();
  expect(await ledger.statusOf(other.child)).toBe('NOT_REVOKED');
  await ledger.client.record(await revoke(root, alice));
  await ledger.client.record(await revoke(other.decision, other.alice));
  expect([await ledger.statusOf(other.child), (await askTwice()).status]).toEqual(['REVOKED', 'REVOKED']);
});

test('a cycle, or a tenth Mandate, is never NOT_REVOKED', async () => {
  const { alice, agent, decision, root } = await loaded();
  const chain = [root];
  while (chain.length < 10) chain.push(await mandate(chain.at(-1), agent, agent));
  const loop = await mandate(decision, alice, alice, {
    id: `${root.id}-loop`,
    parentMandateRef: `${root.id}-loop`,
  });
  await ledger.load({}, ...chain.slice(1), loop);
  expect(await Promise.all([chain[8], chain[9], loop].map((object) => ledger.statusOf(object)))).toEqual([
    'NOT_REVOKED',
    'UNKNOWN',
    'UNKNOWN',
  ]);
});

const who = fc.nat(5);
const world = fc.record({
  principal: who,
  mandates: fc.array(fc.record({ parent: fc.nat(), issuer: who, subject: who }), {
    minLength: 1,
    maxLength: 8,
  }),
  revocations: fc.array(fc.record({ object: fc.nat(), issuer: who, hours: fc.constantFrom(-3, -1, 2) }), {
    maxLength: 4,
  }),
  endParty: fc.option(who, { freq: 2 }),
  stealKey: fc.option(who, { freq: 2 }),
  arrival: fc.array(fc.nat(), { minLength: 13, maxLength: 13 }),
  pause: fc.nat(12),
});

/** The rules of docs/formats.md, as plain recursion over what has arrived. */
function model(id, arrived, { ended, stolen }, time) {
  const get = (ref) => arrived.find((record) => record.id === ref);
  const object = get(id);
  if (!object) return 'UNKNOWN';
  const issuers = (m) => (m ? [m.issuer, ...issuers(get(m.parentMandateRef))] : []);
  const isDecision = object.type === 'decision';
  const may = isDecision
    ? [object.principal.id]
    : [...issuers(object), object.subject, get(object.decisionRef)?.principal.id];
  const named = isDecision ? [object.principal.id] : [object.issuer, object.subject];
  const above = [object.decisionRef, object.parentMandateRef]
    .filter(Boolean)
    .map((ref) => model(ref, arrived, { ended, stolen }, time));
  const direct = arrived.some(
    (r) => r.objectRef === id && may.includes(r.issuer) && Date.parse(r.effectiveAt) <= time,
  );
  if (direct || named.includes(ended) || named[0] === stolen || above.includes('REVOKED')) return 'REVOKED';
  return above.includes('UNKNOWN') ? 'UNKNOWN' : 'NOT_REVOKED';
}

test('status matches a naive model over random chains, revocations and arrival orders', async () => {
  const seen = new Set();
  await fc.assert(
    fc.asyncProperty(world, async (w) => {
      const people = Array.from({ length: 6 }, (_, i) => party(`p${i}`));
      await ledger.register(people);
      const objects = [await decide(people[w.principal])];
      for (const m of w.mandates)
        objects.push(await mandate(objects[m.parent % objects.length], people[m.issuer], people[m.subject]));
      const revocations = await Promise.all(
        w.revocations.map((r) =>
          revoke(objects[r.object % objects.length], people[r.issuer], {
            effectiveAt: fromNow(r.hours * HOUR),
          }),
        ),
      );
      const all = [...objects, ...revocations]
        .map((record, i) => [w.arrival[i], record])
        .sort((a, b) => a[0] - b[0])
        .map(([, record]) => record);

      const compare = async (arrived, operator, hours) => {
        const time = Date.now() + (hours ?? 0) * HOUR;
        const answers = await ledger.client.statuses(
          objects.map(({ id }) => id),
          { at: hours && iso(time) },
        );
        expect(answers.map(({ status }) => status)).toEqual(
          objects.map(({ id }) => model(id, arrived, operator, time)),
        );
        for (const { status } of answers) seen.add(status);
      };
      for (const arrived of [all.slice(0, w.pause + 1), all]) {
        await ledger.client.recordLines(arrived.map((record) => JSON.stringify(record)));
        for (const hours of [undefined, -2, 3]) await compare(arrived, {}, hours);
      }
      const [ended, stolen] = [people[w.endParty], people[w.stealKey]];
      if (ended) await ledger.client.revokeParty({ party: ended.id, reason: 'left' });
      if (stolen)
        await ledger.client.markKeyCompromised({
          verificationMethod: stolen.verificationMethod,
          reason: 'stolen',
        });
      await compare(all, { ended: ended?.id, stolen: stolen?.id });
      await compare(all, {}, -2);
      expect(await ledger.verify(await ledger.bundle({ decision: objects[0].id }))).toMatchObject({
        authentic: true,
      });
    }),
    { seed: 2026, numRuns: 60 },
  );
  expect(seen.size).toBe(3);
});

test('requests that arrive together each get their own answer', async () => {
  const { alice, root, child } = await loaded();
  await ledger.client.record(await revoke(child, alice));
  const cases = [
    [root, undefined, 'NOT_REVOKED'],
    [child, undefined, 'REVOKED'],
    [child, fromNow(-HOUR), 'NOT_REVOKED'],
    [{ id: 'absent' }, undefined, 'UNKNOWN'],
  ];
  const asked = Array(25).fill(cases).flat();
  expect(await Promise.all(asked.map(([object, at]) => ledger.statusOf(object, { at })))).toEqual(
    asked.map(([, , status]) => status),
  );
});
