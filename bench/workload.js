import {
  attestDecision,
  createEnvelope,
  delegateMandate,
  digestOf,
  issueMandate,
  newHeader,
  proposeDecision,
  signRecord,
} from '#hacp';
import { keyPair } from '#key-pair';
import { jwkOf } from '#rules';

const AUDIENCE = 'https://air.example';

const [alice, agent, airline] = ['alice', 'agent', 'airline'].map((name) => {
  const { publicKey, sign } = keyPair();
  const controller = `did:web:${name}.example`;
  return { controller, verificationMethod: `${controller}#1`, publicKeyJwk: jwkOf(publicKey), sign };
});

export const keys = [alice, agent, airline].map(({ controller, verificationMethod, publicKeyJwk }) => ({
  controller,
  verificationMethod,
  publicKeyJwk,
}));

/** Chains of one Decision and three Mandates. The last Mandate of chain n has the id `leaf-n`. */
export async function chains(count) {
  const records = [];
  const intent = { type: 'flight.book', statement: 'Book a flight.' };
  const terms = {
    subject: agent.controller,
    audience: [AUDIENCE],
    validFrom: '2020-01-01T00:00:00.000Z',
    notAfter: '2099-01-01T00:00:00.000Z',
  };
  for (let n = 0; n < count; n++) {
    const proposal = proposeDecision({
      principal: { id: alice.controller, type: 'HUMAN' },
      intent,
      constraints: { maxAmount: { currency: 'USD', value: '600.00' } },
    });
    const decision = await attestDecision(
      proposal,
      { method: 'DIRECT_CONFIRMATION', assuranceLevel: 'HACP_L2' },
      alice,
    );
    const root = await issueMandate(decision, { ...terms, maxDelegationDepth: 2 }, alice);
    const middle = await delegateMandate(root, { ...terms, maxDelegationDepth: 1 }, agent);
    records.push(decision, root, middle, await delegateMandate(middle, { ...terms, id: `leaf-${n}` }, agent));
  }
  return records;
}

/** Distinct envelopes, spread over the first `spread` chains, and an ALLOW for each. */
export async function actions(count, spread) {
  const [envelopes, receipts] = [[], []];
  const action = {
    type: 'flight.book',
    target: `${AUDIENCE}/flights/UA123`,
    parameters: { amount: { currency: 'USD', value: '1.00' } },
  };
  const verdict = { verifier: airline.controller, verdict: 'ALLOW', policyVersion: 'bench@1' };
  const reasonCodes = [
    'DECISION_ATTESTATION_VALID',
    'AGENT_IDENTITY_BOUND',
    'MANDATE_CHAIN_VALID',
    'INTENT_MATCH',
    'WITHIN_SCOPE',
  ];
  for (let n = 0; n < count; n++) {
    const envelope = await createEnvelope(
      { id: `leaf-${n % spread}`, subject: agent.controller },
      { action },
      agent,
    );
    const about = {
      actionDigest: digestOf(envelope),
      mandateRef: envelope.mandateRef,
      evaluatedAt: envelope.createdAt,
    };
    envelopes.push(envelope);
    receipts.push(await signRecord({ ...newHeader('receipt'), ...verdict, reasonCodes, ...about }, airline));
  }
  return { envelopes, receipts };
}
