import { randomUUID } from 'node:crypto';
import fc from 'fast-check';
import { keyPair } from '#key-pair';
import { jwkOf } from '#rules';
import { act, decide, fromNow, HOUR, mandate, party, receipt, revoke, usd } from './cast.js';

// Histories in which plausible things go wrong, so that every kind of finding comes up. Their evidence arrives in any order.

const picks = fc.noBias(fc.array(fc.nat(10_000), { minLength: 10, maxLength: 10 }));

export const mishapScripts = (length) =>
  fc.noShrink(
    fc.record({
      steps: fc.array(picks, { minLength: length, maxLength: length }),
      seed: fc.noBias(fc.nat()),
    }),
  );

/** Gives the parties, and steps in a random order. A step is a record, or a function that acts as the operator. */
export async function mishapsOf({ steps, seed }) {
  const [here, there] = [1, 2].map(() => `https://${randomUUID()}.example`);
  const [alice, bob, agent, sub, shop, newShop, stranger] = [
    ...['alice', 'bob', 'agent', 'sub'].map((name) => party(name)),
    party('shop', { audiences: [here] }),
    party('new-shop'),
    party('stranger'),
  ];
  const parties = [alice, bob, agent, sub, shop, newShop, stranger];
  const decisions = [await decide(alice), await decide(bob)];
  const mandates = [];
  const holders = new Map();
  async function delegate(above, issuer, subject, terms) {
    const made = await mandate(above, issuer, subject, terms);
    holders.set(made, subject);
    mandates.push(made);
    return made;
  }
  const root = await delegate(decisions[0], alice, agent, { audience: [here, there] });
  await delegate(await delegate(root, agent, sub), sub, agent);
  await delegate(decisions[0], alice, sub, { audience: [here] });
  await delegate(decisions[1], bob, agent, { audience: [there], notAfter: fromNow(HOUR) });

  const [envelopes, others] = [[], []];
  for (const numbers of steps) {
    const pick = (n, items) => items[numbers[n] % items.length];
    const when = pick(1, [-2 * HOUR, 0, 0, HOUR / 2, 2 * HOUR]);
    const answer = (envelope) => {
      const terms = { verdict: pick(2, ['ALLOW', 'ALLOW', 'ALLOW', 'DENY']) };
      if (numbers[3] % 7 === 0) terms.mandateRef = pick(9, ['', mandates[0].id, mandates[4].id]);
      return receipt(
        envelope,
        pick(4, [shop, shop, shop, newShop, stranger]),
        terms,
        new Date(Date.now() + when),
      );
    };
    const kind = numbers[0] % 24;
    if (kind < 12 || envelopes.length === 0) {
      const under = pick(5, mandates);
      const action = {
        type: pick(6, ['flight.book', 'flight.book', 'flight.book', 'hotel.book']),
        target: `${pick(7, [here, here, there])}/1`,
        parameters: { amount: usd(pick(8, ['250.10', '400', '700'])) },
      };
      const envelope = await act(
        under,
        holders.get(under),
        {},
        { action, nonce: pick(9, ['a', 'b', randomUUID()]), createdAt: fromNow(when) },
      );
      envelopes.push(envelope);
      if (kind !== 0) others.push(await answer(envelope));
    } else if (kind < 15) others.push(await answer(pick(5, envelopes)));
    else if (kind < 17)
      others.push(
        await revoke(pick(5, [...decisions, ...mandates]), pick(6, parties), { effectiveAt: fromNow(when) }),
      );
    else if (kind < 18) others.push(await decide(pick(5, [alice, bob]), { supersedes: [decisions[0].id] }));
    else if (kind < 20)
      await delegate(pick(5, mandates), pick(6, [agent, sub, stranger]), pick(7, [agent, sub]));
    else if (kind < 21) {
      const { verificationMethod } = pick(5, [alice, sub, shop, newShop]);
      others.push((client) =>
        client.markKeyCompromised({
          verificationMethod,
          reason: 'Stolen.',
          since: fromNow(Math.min(when, 0)),
        }),
      );
    } else if (kind < 22)
      others.push((client) => client.revokeParty({ party: pick(5, [bob, sub]).id, reason: 'Left.' }));
    else {
      const controller = pick(5, [shop, newShop]).id;
      const key = {
        verificationMethod: `${controller}#${randomUUID()}`,
        controller,
        publicKeyJwk: jwkOf(keyPair().publicKey),
      };
      others.push((client) => client.registerKey({ ...key, audiences: [pick(6, [here, there])] }));
    }
  }
  const all = [...decisions, ...mandates, ...envelopes, ...others];
  const ranks = fc.sample(fc.noBias(fc.nat(1000)), { seed, numRuns: all.length });
  // A stolen key signs nothing more, so the operator acts late, or little of the history would be admitted.
  const rankOf = (i) => (typeof all[i] === 'function' ? 700 + ranks[i] / 3 : ranks[i]);
  return { parties, steps: [...all.keys()].sort((a, b) => rankOf(a) - rankOf(b)).map((i) => all[i]) };
}
