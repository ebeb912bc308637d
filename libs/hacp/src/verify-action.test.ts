import { verifySignature as verify } from '#ed25519';
import {
  act,
  AUDIENCE,
  decide,
  fromNow,
  HOUR,
  mandate,
  party,
  receipt,
  revoke,
  story,
  usd,
} from '../../../test/support/cast.js';
import { keys, verdicts } from '../../../test/support/vectors.js';
import { digestOf, revocationsFromRecords, verifyAction, verifyReceipt } from './index.js';

const airline = party('air');
const byId = (objects) => (id) => objects.find((object) => object?.id === id);

function optionsFor({ known, objects, revocations = [], used = new Map(), mayRevoke = () => true }) {
  const context = {
    resolveKeyRecord: (id) => [...known, airline.key].find((key) => key.verificationMethod === id),
    verify,
  };
  const resolveRecords = (ref) => revocations.filter(({ objectRef }) => objectRef === ref);
  return {
    ...context,
    verifier: airline.id,
    signer: airline,
    audience: AUDIENCE,
    resolveMandate: byId(objects),
    resolveDecision: byId(objects),
    revocations: revocationsFromRecords({
      ...context,
      resolveRecords,
      authorizeIssuer: (_, issuer) => mayRevoke(issuer),
    }),
    nonces: {
      consume: (scope, nonce, until) =>
        !used.has(`${scope} ${nonce}`) && Boolean(used.set(`${scope} ${nonce}`, until)),
    },
  };
}

test.each(verdicts)(
  "the reference's verdict: $name",
  async ({ envelope, mandates, decision, revocations, usedNonces, expected, ...c }) => {
    const used = new Map(usedNonces.map(({ audience, agent, nonce }) => [`${audience}|${agent} ${nonce}`]));
    const options = optionsFor({ known: keys, objects: [...mandates, decision], revocations, used });
    const result = await verifyAction(envelope, {
      ...options,
      audience: c.audience,
      authenticatedAgent: c.authenticatedAgent,
      now: new Date(c.now),
    });
    expect(await verifyReceipt(result.receipt, { ...options, envelope })).toMatchObject({
      ...expected,
      evaluatedAt: c.now,
    });
    expect(result.authority !== undefined).toBe(expected.verdict === 'ALLOW');
  },
);

/** Verifies an action under a two-Mandate chain, with some part of it changed. */
async function outcome({
  decision: terms,
  root: rootTerms,
  child: childTerms,
  parameters,
  envelope: envelopeTerms,
  edit = (x) => x,
  options,
} = {}) {
  const { alice, agent, sub, parties } = await story();
  const decision = await decide(alice, terms);
  const root = await mandate(decision, alice, agent, rootTerms);
  const child = await mandate(root, agent, sub, childTerms);
  const world = {
    alice,
    agent,
    sub,
    known: parties.map(({ key }) => key),
    objects: [decision, root, child],
    envelope: await act(child, sub, parameters, envelopeTerms),
  };
  await edit(world);
  const { receipt } = await verifyAction(world.envelope, {
    ...optionsFor(world),
    authenticatedAgent: sub.id,
    ...options,
  });
  return receipt.verdict === 'ALLOW' ? 'ALLOW' : `${receipt.verdict} ${receipt.reasonCodes.join()}`;
}

const amount = (value) => ({ parameters: { amount: usd(value) } });
const target = (path) => ({
  decision: { constraints: { allowedTargets: [`${AUDIENCE}/ok`] } },
  envelope: { action: { type: 'flight.book', target: `${AUDIENCE}/ok${path}`, parameters: {} } },
});
const narrowed = (key) => ({
  decision: { constraints: { [key]: 500 } },
  child: { constraints: { [key]: 7 } },
  parameters: { account: 7, quantity: 7 },
});
const attestation = (change) => ({ edit: ({ objects }) => Object.assign(objects[0].attestation, change) });
const keyOf = (name, change) => ({ edit: (world) => Object.assign(world[name].key, change) });
const claimedOrganization = (idOf) => ({
  async edit(world) {
    const { alice, agent, sub } = world;
    const decision = await decide(alice, {
      principal: { id: idOf(alice), type: 'HUMAN', organization: alice.id },
    });
    const root = await mandate(decision, alice, sub);
    Object.assign(world, { objects: [decision, root, agent], envelope: await act(root, sub) });
  },
});

describe('where the reference lets something through', () => {
  test.each([
    ['nothing changed', {}, 'ALLOW'],
    [
      'a claimed organization',
      claimedOrganization(() => 'did:web:victim.example'),
      'DENY DECISION_ATTESTATION_INVALID',
    ],
    ['a real organization', claimedOrganization(({ id }) => `${id}:bob`), 'ALLOW'],
    ['HACP_L0', attestation({ assuranceLevel: 'HACP_L0' }), 'DENY ASSURANCE_TOO_LOW'],
    [
      'a rewritten attestedAt',
      attestation({ attestedAt: fromNow(-HOUR) }),
      'DENY DECISION_ATTESTATION_INVALID',
    ],
    ['a superseded Decision', { options: { isSuperseded: () => true } }, 'REVIEW DECISION_SUPERSEDED'],
    [
      'a padded signature',
      { edit: ({ envelope }) => (envelope.proof.proofValue += '==') },
      'DENY ACTION_SIGNATURE_INVALID',
    ],
    [
      'a fifth proof member',
      { edit: ({ objects }) => (objects[1].proof.x = 1) },
      'DENY MANDATE_SIGNATURE_INVALID',
    ],
    [
      'a look-up that gives another id',
      { options: { resolveMandate: async () => (await story()).root } },
      'DENY DELEGATION_REFERENCE_MISMATCH',
    ],
    ['the limit exactly', amount('600.000'), 'ALLOW'],
    ['a hair over the limit', amount('600.00000000000001'), 'DENY CONSTRAINT_VIOLATION:maxAmount'],
    ['a negative amount', amount('-5'), 'DENY CONSTRAINT_VIOLATION:maxAmount'],
    ['a hex amount', amount('0x10'), 'REVIEW CONSTRAINT_REQUIRES_EVALUATOR:maxAmount'],
    ['an empty amount', amount(''), 'REVIEW CONSTRAINT_REQUIRES_EVALUATOR:maxAmount'],
    [
      'a limit raised by a hair',
      { child: { constraints: { maxAmount: usd('600.00000000000001') } } },
      'DENY CONSTRAINT_ESCALATION',
    ],
    ['a smaller account number', narrowed('account'), 'DENY CONSTRAINT_ESCALATION'],
    ['a smaller quantity', narrowed('maxQuantity'), 'ALLOW'],
    ['a path below the target', target('/a.b/..c?next=/../x'), 'ALLOW'],
    ...['/../admin', '/%2E%2e/admin', '/..', '/..;/admin', '/..%2fadmin', '/..\\admin', '/.\t./admin'].map(
      (path) => [path, target(path), 'DENY CONSTRAINT_VIOLATION:allowedTargets'],
    ),
    [
      'a notAfter constraint that has passed',
      { decision: { constraints: { notAfter: fromNow(-HOUR) } } },
      'DENY CONSTRAINT_VIOLATION:notAfter',
    ],
    ['one that has not', { decision: { constraints: { notAfter: fromNow(HOUR) } } }, 'ALLOW'],
    [
      'an ancestor not yet valid',
      { root: { validFrom: fromNow(HOUR) }, child: { validFrom: fromNow(-HOUR) } },
      'DENY MANDATE_NOT_YET_VALID',
    ],
    [
      "an ancestor's unreadable end",
      { root: { notAfter: 'never' }, child: { notAfter: fromNow(HOUR) } },
      'DENY MANDATE_TIME_INVALID',
    ],
    ['an old envelope', { envelope: { createdAt: fromNow(-HOUR) } }, 'DENY ACTION_TOO_OLD'],
    [
      'an envelope backdated under a retired key',
      { ...keyOf('sub', { retiredAt: fromNow(HOUR) }), options: { now: new Date(Date.now() + 2 * HOUR) } },
      'DENY ACTION_SIGNER_NOT_AUTHORIZED',
    ],
    [
      'a compromised key',
      keyOf('agent', { compromisedSince: fromNow(0) }),
      'DENY MANDATE_SIGNER_NOT_AUTHORIZED',
    ],
    [
      'an envelope with no nonce',
      { edit: ({ envelope }) => delete envelope.nonce },
      'DENY MALFORMED_ENVELOPE',
    ],
    [
      'an envelope with no proof',
      { edit: ({ envelope }) => delete envelope.proof },
      'DENY ACTION_SIGNATURE_INVALID',
    ],
    ['a null body', { edit: (world) => (world.envelope = null) }, 'DENY VERSION_OR_TYPE_NOT_SUPPORTED'],
    [
      'a constraint named constructor',
      { decision: { constraints: { constructor: 1 } } },
      'REVIEW CONSTRAINT_REQUIRES_EVALUATOR:constructor',
    ],
  ])('%s', async (_, change, expected) => expect(await outcome(change)).toBe(expected));

  test('a nonce is kept for as long as its Mandate is honoured', async () => {
    const [used, notAfter] = [new Map(), fromNow(-30_000)];
    expect(await outcome({ child: { notAfter }, edit: (world) => (world.used = used) })).toBe('ALLOW');
    expect([...used.values()][0].getTime()).toBeGreaterThanOrEqual(Date.parse(notAfter) + 60_000);
  });

  test("a revocation outlives its issuer's key, and a stranger's junk blocks nothing", async () => {
    const revoker = party('revoker', { compromisedSince: fromNow(0) });
    const withRecord = (make) => async (world) =>
      Object.assign(world, {
        known: [...world.known, revoker.key],
        mayRevoke: (issuer) => issuer === revoker.id,
        revocations: [await make(world.objects[1])],
      });
    expect(await outcome({ edit: withRecord((root) => revoke(root, revoker)) })).toBe('DENY MANDATE_REVOKED');
    expect(await outcome({ edit: withRecord((root) => ({ objectRef: root.id, issuer: 'stranger' })) })).toBe(
      'ALLOW',
    );
  });

  test("a Receipt is its verifier's alone, and one for a forged envelope names no Mandate", async () => {
    const { sub, child, parties, chain } = await story();
    const options = {
      ...optionsFor({ known: parties.map(({ key }) => key), objects: chain }),
      authenticatedAgent: sub.id,
    };
    const forged = { ...(await act(child, sub)), nonce: 'changed' };
    expect((await verifyAction(forged, options)).receipt).toMatchObject({
      verdict: 'DENY',
      mandateRef: '',
      actionDigest: digestOf(forged),
    });
    await expect(
      verifyReceipt(await receipt(forged, sub, { verifier: airline.id }), options),
    ).rejects.toMatchObject({ code: 'SIGNER_NOT_AUTHORIZED' });
  });
});

test('a look-up that cannot answer gives no verdict, and spends no nonce', async () => {
  const used = new Map();
  const revocations = { isRevoked: () => Promise.reject(new Error('down')) };
  await expect(outcome({ edit: (world) => (world.used = used), options: { revocations } })).rejects.toThrow(
    'down',
  );
  expect(used.size).toBe(0);
});

test("a personal key neither attests nor issues as the organization of another's Decision", async () => {
  const [acme, agent] = [party('acme'), party('agent')];
  const alice = party('alice', { personal: true }, `${acme.id}:alice`);
  async function verdictOf(attester, issuer, personal) {
    const principal = { id: alice.id, type: 'HUMAN', organization: acme.id };
    const decision = await decide(alice, { principal }, attester);
    const root = await mandate(decision, issuer, agent);
    const options = optionsFor({
      known: [alice.key, agent.key, { ...acme.key, personal }],
      objects: [decision, root],
    });
    const { receipt } = await verifyAction(await act(root, agent), {
      ...options,
      authenticatedAgent: agent.id,
    });
    return receipt.verdict === 'ALLOW' ? 'ALLOW' : receipt.reasonCodes.join();
  }
  expect(await verdictOf(acme, acme)).toBe('ALLOW');
  expect(await verdictOf(alice, alice, true)).toBe('ALLOW');
  expect(await verdictOf(acme, alice, true)).toBe('DECISION_ATTESTATION_INVALID');
  expect(await verdictOf(alice, acme, true)).toBe('MANDATE_SIGNER_NOT_AUTHORIZED');
});

describe("a receiver's evaluators", () => {
  const saying =
    (verdict, ...reasonCodes) =>
    async () => ({ verdict, reasonCodes });
  const LENIENT = {
    evaluateConstraints: saying('ALLOW'),
    evaluateIntent: saying('ALLOW'),
    isConstraintSetNarrower: () => true,
  };
  const under = (constraints, more) => ({ decision: { constraints }, options: LENIENT, ...more });
  const lowered = (constraints, child) => under(constraints, { child: { constraints: child } });
  const intent = { type: 'flight.book', statement: 'Fly.', parameters: { to: 'NYC' } };
  const toJfk = (options) => ({ decision: { intent, constraints: {} }, parameters: { to: 'JFK' }, options });
  const TOTAL = { maxTotalAmount: usd('250') };
  const ESCALATION = 'DENY CONSTRAINT_ESCALATION';

  test.each([
    ["a domain's constraint", under({ seat: 'aisle' }), 'ALLOW'],
    ["a domain's narrowing", lowered({ region: 'Europe' }, { region: 'France' }), 'ALLOW'],
    ["an intent's parameters", toJfk(LENIENT), 'ALLOW'],
    [
      'no evaluator for the intent',
      toJfk({ evaluateConstraints: saying('ALLOW') }),
      'DENY INTENT_PARAMETER_MISMATCH:to',
    ],
    [
      'a DENY beside a REVIEW',
      toJfk({ evaluateIntent: saying('REVIEW', 'NEAR'), evaluateConstraints: saying('DENY', 'NO') }),
      'DENY NEAR,NO',
    ],
    ['a REVIEW without a reason', toJfk({ evaluateIntent: saying('REVIEW') }), 'REVIEW EVALUATOR_REVIEW'],
    [
      'a stricter narrowing',
      { options: { isConstraintSetNarrower: () => false } },
      'DENY ROOT_CONSTRAINT_ESCALATION,CONSTRAINT_ESCALATION',
    ],
    ['maxTotalAmount', under(TOTAL), 'REVIEW CONSTRAINT_REQUIRES_EVALUATOR:maxTotalAmount'],
    [
      'maxTotalQuantity',
      under({ maxTotalQuantity: 5 }, { parameters: { quantity: 1 } }),
      'REVIEW CONSTRAINT_REQUIRES_EVALUATOR:maxTotalQuantity',
    ],
    [
      'maxUses, with a parameter of its name',
      under({ maxUses: 1 }, { parameters: { maxUses: 1 } }),
      'REVIEW CONSTRAINT_REQUIRES_EVALUATOR:maxUses',
    ],
    [
      'an action that cannot be counted',
      under(TOTAL, { parameters: {} }),
      'DENY CONSTRAINT_VIOLATION:maxTotalAmount',
    ],
    ['a dropped total', lowered(TOTAL, {}), ESCALATION],
    ['a raised total', lowered(TOTAL, { maxTotalAmount: usd('251') }), ESCALATION],
    ['a raised maxAmount', lowered({ maxAmount: usd('1') }, { maxAmount: usd('600') }), ESCALATION],
    ['maxAmount', under({ maxAmount: usd('99') }), 'DENY CONSTRAINT_VIOLATION:maxAmount'],
    [
      'allowedTargets',
      under({ allowedTargets: [`${AUDIENCE}/ok`] }),
      'DENY CONSTRAINT_VIOLATION:allowedTargets',
    ],
  ])('%s', async (_, world, expected) => expect(await outcome(world)).toBe(expected));

  test("they get the reference SDK's arguments, without the totals", async () => {
    const calls = [];
    const noting = ([name, evaluate]) => [name, (...args) => (calls.push([name, ...args]), evaluate())];
    await outcome({
      decision: { intent, constraints: { ...TOTAL, region: 'Europe' } },
      child: { constraints: { ...TOTAL, region: 'France' } },
      options: Object.fromEntries(Object.entries(LENIENT).map(noting)),
    });
    const action = {
      type: 'flight.book',
      target: `${AUDIENCE}/flights/1`,
      parameters: { amount: usd('100.00') },
    };
    expect(calls).toEqual([
      ['isConstraintSetNarrower', { region: 'Europe' }, { region: 'Europe' }],
      ['isConstraintSetNarrower', { region: 'France' }, { region: 'Europe' }],
      ['evaluateIntent', intent, action],
      ['evaluateConstraints', { region: 'France' }, action],
    ]);
  });

  test.each(Object.keys(LENIENT))('if %s gives no answer, there is no verdict', (name) =>
    expect(outcome({ options: { [name]: () => 'yes' } })).rejects.toThrow(`${name} must give`),
  );
});

describe('trusted principals', () => {
  /** A Decision of the principal that `principalOf` gives, signed by `signer`, at a receiver that trusts `listOf`. */
  const judged = (listOf, principalOf = ({ alice }) => ({ id: alice.id }), signer = 'alice') => {
    const trust = {};
    return outcome({
      options: { trust },
      async edit(world) {
        const principal = { type: 'HUMAN', ...principalOf(world) };
        const decision = await decide(world[signer], { principal });
        const root = await mandate(decision, world[signer], world.sub);
        Object.assign(world, { objects: [decision, root], envelope: await act(root, world.sub) });
        trust.principals = listOf(world);
      },
    });
  };
  const onlyAlice = ({ alice }) => [alice.id];
  const UNTRUSTED = 'DENY PRINCIPAL_NOT_TRUSTED';

  test.each([
    ['a listed id', [onlyAlice], 'ALLOW'],
    ['a listed prefix', [() => ['did:web:alice.example:*']], 'ALLOW'],
    ['a prefix without *', [() => ['did:web:alice.example:']], UNTRUSTED],
    ['an empty list', [() => []], UNTRUSTED],
    [
      "a listed organization's attestation",
      [onlyAlice, ({ alice }) => ({ id: `${alice.id}:bob`, organization: alice.id })],
      'ALLOW',
    ],
    ["an agent's own Decision", [onlyAlice, ({ sub }) => ({ id: sub.id }), 'sub'], UNTRUSTED],
    [
      'one that claims a listed organization',
      [onlyAlice, ({ sub, alice }) => ({ id: sub.id, organization: alice.id }), 'sub'],
      UNTRUSTED,
    ],
    [
      'one that claims a listed principal',
      [onlyAlice, ({ sub, alice }) => ({ id: alice.id, organization: sub.id }), 'sub'],
      'DENY DECISION_ATTESTATION_INVALID',
    ],
  ])('%s', async (_, args, expected) => expect(await judged(...args)).toBe(expected));
});
