import { act, AUDIENCE, decide, mandate, party, receipt, usd } from './cast.js';

/** Records a Decision and its Mandate, and a receiver's key. `held` signs an envelope under them, and the receiver's REVIEW. */
export async function reviewScene(ledger, person, agent, { terms, mandateTerms, signer = person } = {}) {
  const shop = party('shop', { audiences: [AUDIENCE] });
  const decision = await decide(person, terms, signer);
  const root = await mandate(decision, { ...signer, id: person.id }, agent, mandateTerms);
  await ledger.load({ parties: [shop], chain: [decision, root] });

  async function held(
    parameters = { amount: usd('500.00') },
    { by = shop, under = root, envelopeTerms, ...more } = {},
  ) {
    const envelope = await act(under, agent, parameters, envelopeTerms);
    const reasonCodes = ['WITHIN_SCOPE', 'AMOUNT_ABOVE_REVIEW_THRESHOLD'];
    return {
      envelope,
      receipt: await receipt(envelope, by, { verdict: 'REVIEW', reasonCodes, ...more }),
      rationale: 'It is the last seat.',
    };
  }
  return { shop, decision, root, held };
}
