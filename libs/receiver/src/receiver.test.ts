import { jest } from '@jest/globals';
import { setTimeout as sleep } from 'node:timers/promises';
import { LedgerError } from '#client';
import { chainAmong, chainDigestOf, contentOf, excessesOf, LIMITS } from '#rules';
import { act, AUDIENCE, fromNow, HOUR, party, story } from '../../../test/support/cast.js';
import { signed, trust, wholeLog } from '../../../test/support/forge.js';
import { byStaple, Receiver, staple } from './index.js';

/** A receiver whose ledger and store are in memory. `test/e2e` runs it against real ones. */
async function setUp(options = {}, terms = {}, wrap = (given) => given) {
  const cast = await story(terms);
  const keys = new Map(cast.parties.map(({ key }) => [key.verificationMethod, key]));
  const orAbsent = (found) => found ?? Promise.reject(new LedgerError(404, 'NOT_FOUND', 'not found'));
  const status = (objectRef) => ({
    objectRef,
    status: objectRef === cast.child.id ? 'NOT_REVOKED' : 'UNKNOWN',
    chainDigest: chainDigestOf(chainAmong(objectRef, cast.chain)),
  });
  const ledger = {
    key: async (id) => orAbsent(keys.get(id)),
    status: async (id) => status(id),
    chain: async (id) =>
      orAbsent(
        id === cast.child.id ? { decision: cast.decision, mandates: [cast.root, cast.child] } : undefined,
      ),
  };
  const [stored, errors, done, spent] = [[], [], [], new Set()];
  const store = {
    consume: (_, nonce) => !spent.has(nonce) && Boolean(spent.add(nonce)),
    enqueue: async (items) => stored.push(...items.map(({ json }) => JSON.parse(json))),
    due: async () => [],
  };
  const key = { ...cast.airline.key, sign: cast.airline.sign };
  const receiver = new Receiver(
    wrap({
      ...{
        ledger,
        audience: AUDIENCE,
        key,
        store,
        authenticate: () => cast.sub.id,
        onError: ({ message }) => errors.push(message),
      },
      ...(typeof options === 'function' ? options(key, cast) : options),
    }),
  );
  await receiver.close();
  const handler = receiver.protect(({ envelope }) => void done.push(envelope.id));
  async function order(terms) {
    const body = JSON.stringify(await act(cast.child, cast.sub, undefined, terms));
    const headers = { 'content-type': 'application/hacp+json', 'hacp-version': '0.1' };
    return (await handler(new Request(`${AUDIENCE}/flights/1`, { method: 'POST', headers, body }))).status;
  }
  const changeOwnKey = (members) =>
    keys.set(key.verificationMethod, members && { ...cast.airline.key, ...members });
  return { receiver, ledger, order, changeOwnKey, stored, errors, done };
}

test('an allowed action runs once, after its envelope and Receipt are stored', async () => {
  const { order, stored, done } = await setUp();
  expect([await order({ nonce: 'n' }), await order({ nonce: 'n' })]).toEqual([200, 403]);
  expect([done.length, stored.map(({ type, verdict }) => verdict ?? type)]).toEqual([
    1,
    ['action-envelope', 'ALLOW', 'action-envelope', 'DENY'],
  ]);
});

test.each([
  ['retired', { retiredAt: fromNow(-1) }, 'was retired'],
  ['compromised', { compromisedSince: fromNow(0) }, 'is compromised'],
  ['not active yet', { activatedAt: fromNow(HOUR) }, 'was not active'],
  ["another party's", { controller: 'someone' }, 'someone'],
  ['not registered', undefined, 'not registered'],
])('while its own key is %s, nothing runs and no Receipt is signed', async (_, members, cause) => {
  const { order, changeOwnKey, stored, errors, done } = await setUp();
  expect(await order()).toBe(200);
  changeOwnKey(members);
  expect([await order(), done.length, stored.length, errors]).toEqual([
    503,
    1,
    2,
    [expect.stringContaining(cause)],
  ]);
});

test('nothing runs if it signs with another key than the registered one', async () => {
  const { order, errors, done } = await setUp((key) => ({ key: { ...key, sign: party('other').sign } }));
  expect([await order(), done, errors]).toEqual([503, [], [expect.stringContaining('key.sign')]]);
});

test('under a mirror it rides out an outage, and still notices its own retirement after a second', async () => {
  const { ledger, order, changeOwnKey } = await setUp({
    revocation: { mirror: { check: () => ({ status: 'NOT_REVOKED' }) } },
  });
  expect(await order()).toBe(200);
  const { key } = ledger;
  ledger.key = () => Promise.reject(new LedgerError(0, 'LEDGER_UNREACHABLE', 'away'));
  await sleep(1100);
  expect(await order()).toBe(200);
  ledger.key = key;
  changeOwnKey({ retiredAt: fromNow(-1) });
  expect(await order()).toBe(503);
});

test.each([{ id: 'x'.repeat(LIMITS.idBytes + 1) }, { mandateRef: 'x'.repeat(LIMITS.idBytes + 1) }])(
  'an envelope that the ledger would refuse is refused before anything runs (case %#)',
  async (terms) => {
    const { order, stored, done } = await setUp();
    expect([await order(terms), stored, done]).toEqual([422, [], []]);
  },
);

test('a Receipt can be recorded, however many constraints it has to name', async () => {
  const constraints = Object.fromEntries(
    Array.from({ length: 1000 }, (_, i) => [`${i}`.padEnd(240, 'x'), 1]),
  );
  const { order, stored } = await setUp({}, { constraints });
  expect(await order()).toBe(202);
  expect([JSON.stringify(stored[1]).length < LIMITS.recordBytes, excessesOf(contentOf(stored[1]))]).toEqual([
    true,
    [],
  ]);
});

test("the reference SDK's signer, policy and caller are accepted", async () => {
  const seen = [];
  const { order } = await setUp((key, { sub }) => ({
    key: { ...key, sign: (bytes, { purpose }) => (seen.push(purpose), key.sign(bytes)) },
    authenticate: () => ({ id: sub.id, method: 'api-key' }),
    policy: {
      version: 'own@1',
      evaluate({ action, authenticatedAgent, decision, mandateChain }) {
        seen.push(action.type, authenticatedAgent === sub.id, decision.type, mandateChain.length);
        return { verdict: 'ALLOW' };
      },
    },
  }));
  expect([await order(), seen]).toEqual([200, ['flight.book', true, 'decision', 2, 'hacp:receipt']]);
});

test('the options may be an instance of a class with private fields', async () => {
  class Options {
    #caller;
    #verdict = 'REVIEW';
    constructor({ authenticate, ...others }) {
      Object.assign(this, others).#caller = authenticate();
    }
    authenticate() {
      return this.#caller;
    }
    evaluateIntent() {
      return { verdict: this.#verdict };
    }
  }
  const { order } = await setUp({}, {}, (given) => new Options(given));
  expect(await order()).toBe(202);
});

test('nothing runs if the ledger would refuse the Receipt', async () => {
  const policy = { version: 'x'.repeat(LIMITS.recordBytes), evaluate: () => ({ verdict: 'ALLOW' }) };
  const { order, errors, done } = await setUp({ policy });
  expect([await order(), done, errors]).toEqual([
    503,
    [],
    [expect.stringContaining('would refuse the Receipt')],
  ]);
});

test('a policy that gives no verdict allows nothing', async () => {
  const { order, errors } = await setUp({ policy: { version: 'own@1', evaluate: () => undefined } });
  expect([await order(), errors]).toEqual([503, [expect.stringContaining('policy.evaluate')]]);
});

test.each([
  ['key is missing', () => ({ key: undefined, receiptSigner: {} })],
  ['key.sign', ({ sign, ...key }) => ({ key: { ...key, privateKey: 'PEM' } })],
  ['key.controller', ({ verificationMethod, sign }) => ({ key: { verificationMethod, sign } })],
  ['authenticateAgent', () => ({ authenticate: undefined, authenticateAgent: () => 'x' })],
  ['policy.version', () => ({ policy: { version: 3, evaluate: () => ({ verdict: 'ALLOW' }) } })],
  ['evaluateConstraints', () => ({ evaluateConstraints: { verdict: 'ALLOW' } })],
  ['trust', () => ({ trust: { principals: 'did:web:alice' } })],
  ['trust', () => ({ trust: { principals: ['did:*:alice'] } })],
  ['trust', () => ({ trust: { principals: ['*'], minAssurance: 'HACP_L2' } })],
  ['idempotent needs a ReceiverStore', () => ({ idempotent: true })],
  ['reportOutcomes needs a ReceiverStore', () => ({ reportOutcomes: 'always' })],
  ['keepResultsMs', () => ({ keepResultsMs: NaN })],
  ['Did you mean trust?', () => ({ trusts: { principals: ['did:web:alice'] } })],
  ['Did you mean policy?', () => ({ policies: { evaluate: () => ({ verdict: 'DENY' }) } })],
  ['Did you mean evaluateConstraints?', () => ({ evaluateConstraint: () => ({ verdict: 'DENY' }) })],
  ['Did you mean minAssurance?', () => ({ minassurance: 'HACP_L2' })],
  ['ledger must', () => ({ ledger: 'http://127.0.0.1:8470' })],
  ['store must', () => ({ store: Promise.resolve({}) })],
  ['revocation must', () => ({ revocation: 'mirror' })],
  ['revocation must', () => ({ revocation: { mirror: undefined } })],
  ['revocation must', () => ({ revocation: { mirror: Promise.resolve({}) } })],
  ['revocation must', () => ({ revocation: { stapledMaxAgeMs: '5s' } })],
])('options that cannot work are refused by name: %s', (name, options) =>
  expect(setUp(options)).rejects.toThrow(name),
);

test('any other unknown option is ignored, with a warning', async () => {
  const warn = jest.spyOn(console, 'warn').mockImplementation(() => undefined);
  const { order } = await setUp({ revocations: {}, trustProxy: true });
  await setUp({ revocation: { stapledMaxAge: 5000 } });
  expect(warn.mock.calls.flat()).toEqual([
    'Receiver: unknown options are ignored: revocations, trustProxy',
    expect.stringContaining('neither mirror nor stapledMaxAgeMs'),
  ]);
  warn.mockRestore();
  expect(await order()).toBe(200);
});

test('an action with no function to carry it out is refused before anything is stored', async () => {
  const { receiver, stored } = await setUp();
  expect(() => receiver.protect()).toThrow('protect needs the function');
  await expect(receiver.run({})).rejects.toThrow('run needs the function');
  expect(stored).toEqual([]);
});

test('a good staple gets no DENY from a receiver whose clock is slow', async () => {
  const cast = await story();
  const status = (await wholeLog([...cast.parties, ...cast.chain], { asOf: fromNow(HOUR) })).lines.at(-1);
  const check = byStaple(staple(await signed({ ...status, at: undefined })), trust, HOUR);
  const envelope = await act(cast.child, cast.sub);
  const held = { envelope, decision: cast.decision, mandates: [cast.root, cast.child] };
  await expect(check.isRevoked(cast.child.id, new Date(), held)).rejects.toMatchObject({
    code: 'STATUS_FROM_FUTURE',
  });
});
