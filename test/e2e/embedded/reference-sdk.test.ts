import { join } from 'node:path';
import { LedgerResolver, Outbox } from '#receiver';
import { ledgerHandler } from '../../../examples/reference-sdk/handler.js';
import { ReceiverStore } from '../../../libs/receiver/src/store.js';
import { loadedStory } from '../../support/airline.js';
import { act, AUDIENCE, decide, fromNow, HOUR, mandate, party, revoke } from '../../support/cast.js';
import { serve } from '../../support/ledger.js';
import { atEnd, launch, tempDir } from '../../support/processes.js';

// examples/reference-sdk against a real ledger, inside a model of the SDK.

const ledger = await serve();
const store = await ReceiverStore.open(join(tempDir(), 'receiver.db'));
atEnd(() => store.close());
const outbox = new Outbox(store, ledger.client, () => undefined);
const retire = ({ verificationMethod }, at) =>
  ledger.client.retireKey({ verificationMethod, reason: 'rotation', at });

/** Sends an envelope to a new handler, and gives the verdict or the reason for it. */
async function order({ airline }, envelope) {
  const handler = ledgerHandler({
    ...{
      ledger: ledger.client,
      outbox,
      nonces: store,
      audience: AUDIENCE,
      verifier: airline.id,
      receiptSigner: airline,
    },
    policy: { version: 'own@1', evaluate: () => ({ verdict: 'ALLOW' }) },
    authenticateAgent: async () => envelope.agent,
    onAllow: async () => Response.json({ done: true }),
  });
  const response = await handler(new Request(AUDIENCE, { method: 'POST', body: JSON.stringify(envelope) }));
  const { done, receipt, error } = await response.json();
  await outbox.flush();
  // Whatever the verdict, nothing is left to be tried again.
  expect(await store.due(Date.now() + 24 * HOUR, 10)).toEqual([]);
  return done ? 'ALLOW' : (receipt?.reasonCodes[0] ?? `${response.status} ${error.code}`);
}

test('the example compiles under strict, and so does each other pairing of types', async () => {
  const args = ['node_modules/typescript-native/bin/tsc', '-p', 'test/support/sdk-model'];
  expect(await launch(process.execPath, args).done).toMatchObject({ code: 0, stdout: '' });
});

test('an ALLOW reaches the ledger with its envelope, and is fully replayed by the audit', async () => {
  const cast = await loadedStory(ledger);
  const envelope = await cast.book();
  expect([await order(cast, envelope), await order(cast, envelope)]).toEqual(['ALLOW', 'REPLAY_DETECTED']);
  const report = await ledger.verify(await ledger.bundle({ decision: cast.decision.id }), { strict: true });
  expect(report).toMatchObject({ passed: true, summary: { replayed: 1, counts: { receipt: 2 } } });
});

const withNewAgent =
  (name, more, { isRegistered = true } = {}) =>
  async (cast) => {
    const agent = party(name, more);
    const own = await mandate(cast.root, cast.agent, agent);
    await ledger.load({ parties: isRegistered ? [agent] : [] }, own);
    return act(own, agent);
  };

test.each([
  ["the principal's key is retired", async (cast) => (await retire(cast.alice), cast.book()), 'ALLOW'],
  [
    "the principal's key is compromised",
    async (cast) => (
      await ledger.client.markKeyCompromised({
        verificationMethod: cast.alice.verificationMethod,
        reason: 'x',
      }),
      cast.book()
    ),
    'DECISION_ATTESTATION_INVALID',
  ],
  [
    "the agent's key is active from tomorrow",
    withNewAgent('tomorrow', { activatedAt: fromNow(24 * HOUR) }),
    'ACTION_SIGNER_NOT_AUTHORIZED',
  ],
  ["the agent's key is unknown", withNewAgent('unknown', {}, { isRegistered: false }), 'INVALID_PROOF'],
  ['the Mandate is unknown', (cast) => cast.book(undefined, { mandateRef: 'absent' }), 'OBJECT_NOT_FOUND'],
  [
    'the Decision is unknown',
    async ({ alice, sub }) => {
      const own = await mandate(await decide(alice), alice, sub);
      await ledger.load({}, own);
      return act(own, sub);
    },
    'OBJECT_NOT_FOUND',
  ],
  [
    'the chain is revoked',
    async (cast) => (await ledger.post(await revoke(cast.root, cast.alice)), cast.book()),
    'MANDATE_REVOKED',
  ],
  [
    'the envelope was altered',
    async (cast) => ({ ...(await cast.book()), nonce: 'other' }),
    'ACTION_SIGNATURE_INVALID',
  ],
  [
    'the envelope could never be recorded',
    (cast) => cast.book(undefined, { id: 'x'.repeat(5000) }),
    '422 MALFORMED_ENVELOPE',
  ],
])('when %s', async (_, make, outcome) => {
  const cast = await loadedStory(ledger);
  expect(await order(cast, await make(cast))).toBe(outcome);
});

test("when the receiver's own key is the wrong one, or retired, nothing runs", async () => {
  const cast = await loadedStory(ledger);
  const airline = { ...cast.airline, sign: cast.alice.sign };
  await expect(order({ airline }, await cast.book())).rejects.toMatchObject({ code: 'RECEIVER_KEY_UNFIT' });
  await retire(cast.airline);
  await expect(order(cast, await cast.book())).rejects.toMatchObject({ code: 'RECEIVER_KEY_UNFIT' });
});

test('a retired key cannot backdate an envelope, and a scheduled revocation counts from its time', async () => {
  const cast = await loadedStory(ledger);
  await retire(cast.sub, fromNow(-HOUR));
  await ledger.post(await revoke(cast.root, cast.alice, { effectiveAt: fromNow(HOUR) }));
  const resolver = new LedgerResolver(ledger.client);
  const maySign = (purpose) =>
    resolver.authorizeVerificationMethod(cast.sub.id, cast.sub.verificationMethod, {
      ...{ purpose, proofCreatedAt: fromNow(-2 * HOUR), verificationTime: new Date() },
    });
  expect([await maySign('hacp:mandate'), await maySign('hacp:action')]).toEqual([true, false]);
  const isRevokedIn = (ms) => resolver.isRevoked(cast.child.id, new Date(Date.now() + ms));
  expect([await isRevokedIn(0), await isRevokedIn(HOUR)]).toEqual([false, true]);
});
