import { act, AUDIENCE, decide, mandate, party, receipt, usd } from './cast.js';
import { outcome, reservation, review } from './extensions.js';

/**
 * Logs a Decision with all three totals, and one action of each fate. The ledger counts USD 17,500 for 12 items in 3
 * actions. One more, for USD 300, was allowed with no reservation. `person` must be registered.
 */
export async function spentBudget(ledger, person) {
  const [buyer, east, west, stranger] = ['buyer', 'east', 'west', 'stranger'].map((name) => party(name));
  const shop = party('shop', { audiences: [AUDIENCE] });
  const constraints = {
    maxTotalAmount: usd('30000'),
    maxTotalQuantity: 20,
    maxUses: 10,
    maxAmount: usd('15000'),
  };
  const intent = { type: 'flight.book', statement: 'Book 20 seats for the offsite, under 30,000.' };
  const decision = await decide(person, { intent, constraints });
  const root = await mandate(decision, person, buyer);
  const [eastern, western] = [
    await mandate(root, buyer, east, { constraints: { ...constraints, maxTotalAmount: usd('20000') } }),
    await mandate(root, buyer, west),
  ];
  await ledger.load({
    parties: [buyer, east, west, stranger, shop],
    chain: [decision, root, eastern, western],
  });

  const order = (under, agent, value, quantity) => act(under, agent, { amount: usd(value), quantity });
  async function run(envelope, result, amount, terms) {
    await ledger.client.reserve(envelope, await reservation(envelope, shop));
    await ledger.load(
      {},
      await receipt(envelope, shop, terms),
      await outcome(envelope, shop, result, amount),
    );
    return envelope;
  }
  async function hold(envelope, answer) {
    const held = await receipt(envelope, shop, {
      verdict: 'REVIEW',
      reasonCodes: ['AMOUNT_ABOVE_REVIEW_THRESHOLD'],
    });
    const opposite = answer === 'APPROVED' ? 'REFUSED' : 'APPROVED';
    await ledger.load({}, envelope, held, await review(held, stranger, opposite));
    await ledger.load({}, await review(held, person, answer));
    return envelope;
  }
  const actions = {
    cheaper: await run(await order(eastern, east, '5000', 3), 'SUCCEEDED', usd('4500')),
    failed: await run(await order(eastern, east, '7000', 5), 'FAILED'),
    unknown: await run(await order(western, west, '1000', 1), 'UNKNOWN'),
    refused: await hold(await order(western, west, '14000', 9), 'REFUSED'),
    approved: await run(
      await hold(await order(western, west, '12000', 8), 'APPROVED'),
      'SUCCEEDED',
      undefined,
      {
        reasonCodes: ['HUMAN_APPROVED'],
      },
    ),
    unreserved: await order(western, west, '300', 1),
  };
  await ledger.load({}, actions.unreserved, await receipt(actions.unreserved, shop));
  await ledger.load({}, await outcome(actions.unknown, stranger, 'FAILED'));
  return { decision, root, eastern, western, buyer, east, west, shop, stranger, actions };
}
