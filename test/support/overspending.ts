import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import { createReview } from '#hacp';
import { act, decide, fromNow, HOUR, mandate, party, receipt, revoke, usd } from './cast.js';
import { outcome, reservation } from './extensions.js';

// Histories under totals, in which receivers are honest, careless or dishonest, and the evidence arrives in any order.

const ACTIONS = 14;
/** Steps are sorted by a rank up to about this. */
const END = 1000;

/** Gives the parties and the steps, as `mishapsOf` does. */
export async function overspendingOf(seed) {
  const numbers = fc.sample(fc.noBias(fc.nat(1_000_000)), { seed, numRuns: 2000 });
  const below = (limit) => numbers.pop() % limit;
  const pick = (...items) => items[below(items.length)];
  const ranked = [];
  /** A step comes soon after its usual place or, one time in six, anywhere. */
  const add = (rank, step) => ranked.push([below(6) === 0 ? below(END) : rank + below(15), step]);

  const audience = `https://${randomUUID()}.example`;
  const [alice, agent, sub, newShop, stranger] = ['alice', 'agent', 'sub', 'new-shop', 'stranger'].map(
    (name) => party(name),
  );
  const [shop, rival] = ['shop', 'rival'].map((name) => party(name, { audiences: [audience] }));
  const [phone, spareKey, laterKey] = [keyOf(alice), keyOf(shop), keyOf(newShop, { audiences: [audience] })];

  const decision = await decide(alice, {
    constraints: { maxTotalAmount: usd(pick('1000', '2000')), maxTotalQuantity: 20, maxUses: pick(5, 9) },
  });
  const [root, sibling] = await Promise.all(
    [agent, sub].map((holder) => mandate(decision, alice, holder, { audience: [audience] })),
  );
  const constraints = { ...root.constraints, maxTotalAmount: usd('600') };
  const child = await mandate(root, agent, sub, { constraints });
  ranked.push([below(6) === 0 ? END / 3 : -1, decision], [-1, root], [below(END / 2), sibling]);
  add(0, child);

  for (let i = 0; i < ACTIONS; i++) {
    const at = (i * END) / ACTIONS;
    const amount = { currency: below(12) === 0 ? 'EUR' : 'USD', value: pick('0', '99.99', '250', '400') };
    const action = {
      type: 'flight.book',
      target: `${audience}/1`,
      parameters: { amount, quantity: below(6) },
    };
    const envelope = await act(...pick([root, agent], [child, sub], [sibling, sub]), {}, { action });
    const receiver = pick(shop, shop, rival, rival, newShop);
    const mostlyReceiver = () => (below(4) === 0 ? pick(shop, spareKey, rival, stranger) : receiver);
    add(at, envelope);

    const isReviewed = below(3) === 0;
    if (isReviewed) {
      const asked = await receipt(envelope, mostlyReceiver(), { verdict: 'REVIEW' });
      add(at + 10, asked);
      for (let left = pick(1, 1, 2); left > 0; left--) {
        const reviewer = pick(alice, phone, phone, stranger);
        const terms = { answer: pick('APPROVED', 'APPROVED', 'REFUSED'), notAfter: fromNow(HOUR / 4) };
        add(at + 20, await createReview(asked, { reviewer: reviewer.id, ...terms }, reviewer));
      }
    }
    if (below(2) === 0) {
      const claim = await reservation(envelope, receiver, { audience });
      add(at + 30, (client) => client.reserve(envelope, claim).catch(unlessRefused));
    }
    for (let left = pick(0, 1, 1, 1, 1, 2); left > 0; left--) {
      const reasonCodes = [isReviewed && below(4) > 0 ? 'HUMAN_APPROVED' : 'WITHIN_SCOPE'];
      const terms = { verdict: below(8) === 0 ? 'DENY' : 'ALLOW', reasonCodes };
      const time = new Date(Date.now() + pick(0, 0, 0, 120_000, HOUR));
      add(at + 40, await receipt(envelope, mostlyReceiver(), terms, time));
    }
    for (let left = pick(0, 1, 1, 2, 3); left > 0; left--) {
      const ending = pick(['SUCCEEDED'], ['SUCCEEDED', usd(pick('50', '300'))], ['FAILED'], ['UNKNOWN']);
      add(at + 50 + below(150), await outcome(envelope, mostlyReceiver(), ...ending));
    }
  }

  const late = (step) => ranked.push([END * 0.7 + below(END / 2), step]);
  const since = () => fromNow(pick(0, -HOUR));
  ranked.push([below(END), (client) => client.registerKey(laterKey.key)]);
  late(await revoke(pick(root, child, sibling), alice, { effectiveAt: since() }));
  for (const { verificationMethod } of [pick(rival, spareKey), pick(phone, sub)]) {
    const isBackdated = below(2) === 0;
    late((client) =>
      client.markKeyCompromised({
        verificationMethod,
        reason: 'Stolen.',
        since: fromNow(isBackdated ? -HOUR : 0),
      }),
    );
  }
  return {
    parties: [alice, agent, sub, shop, rival, newShop, stranger, phone, spareKey],
    steps: ranked.sort(([a], [b]) => a - b).map(([, step]) => step),
  };
}

/** A further key of a party. */
function keyOf({ id }, more) {
  const [signer, verificationMethod] = [party('', more, id), `${id}#2`];
  return { ...signer, verificationMethod, key: { ...signer.key, verificationMethod } };
}

function unlessRefused(error) {
  if (!(error.status >= 400 && error.status < 500)) throw error;
}
