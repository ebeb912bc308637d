import { createEnvelope } from '#hacp';
import { decide, fromNow, HOUR, mandate, party, receipt, revoke, usd } from '../support/cast.js';

export const DAY = 24 * HOUR;

const named = (id, more) => party('', more, `did:web:${id}`);

/** A company's last weeks: two people, their agents, two suppliers, and one of each thing that can go wrong. */
export async function acme(ledger) {
  const [alice, bob] = ['alice', 'bob'].map((name) => named(`acme.example:users:${name}`));
  const [buyer, travel, intern, courier, planner] = ['buyer', 'travel', 'intern', 'courier', 'planner'].map(
    (name) => named(`acme.example:agents:${name}`),
  );
  const mallory = named('elsewhere.example:mallory');
  const [shop, airline] = ['shop', 'air'].map((name) =>
    named(`${name}.example`, { audiences: [`https://${name}.example`] }),
  );

  const long = { validFrom: fromNow(-90 * DAY), notAfter: fromNow(30 * DAY) };
  const ordering = { ...long, permissions: ['order.place'], audience: ['https://shop.example'] };
  const trip = await decide(alice, {
    intent: { type: 'flight.book', statement: 'Book my trip to Lisbon, under 600.' },
  });
  const supplies = await decide(alice, {
    intent: { type: 'order.place', statement: 'Keep the lab stocked, at most 2,000 an order.' },
    constraints: { maxAmount: usd('2000.00') },
  });
  const books = await decide(bob, {
    intent: { type: 'order.place', statement: 'Order the reading list.' },
    constraints: { maxAmount: { currency: 'EUR', value: '150' } },
  });
  const mandates = {
    travel: await mandate(trip, alice, travel, long),
    stranger: await mandate(trip, mallory, mallory, { ...long, constraints: { maxAmount: usd('99999') } }),
    future: await mandate(trip, alice, planner, { ...long, validFrom: fromNow(7 * DAY) }),
    stolen: await mandate(trip, alice, courier, long),
    scheduled: await mandate(trip, alice, buyer, long),
    revoked: await mandate(trip, alice, intern, long),
    expired: await mandate(trip, alice, intern, { ...long, notAfter: fromNow(-DAY) }),
    buyer: await mandate(supplies, alice, buyer, ordering),
    books: await mandate(books, bob, buyer, ordering),
  };

  /** An envelope and its Receipt, some days ago. */
  async function order(under, agent, amount, daysAgo, terms = {}) {
    const at = new Date(Date.now() - daysAgo * DAY);
    const [type] = under.permissions;
    const action = { type, target: `${under.audience[0]}/orders`, parameters: { amount } };
    const envelope = await createEnvelope(under, { action }, agent, at);
    return [envelope, await receipt(envelope, type === 'flight.book' ? airline : shop, terms, at)];
  }
  const denied = { verdict: 'DENY', reasonCodes: ['CONSTRAINT_VIOLATION:maxAmount'] };
  const stock = ['1240.50', '310.00', '1875.25', '96.10', '720.00', '1410.99', '455.45', '1980.00'];
  const actions = {
    stock: (
      await Promise.all(stock.map((value, i) => order(mandates.buyer, buyer, usd(value), 70 - 9 * i)))
    ).flat(),
    books: await order(mandates.books, buyer, { currency: 'EUR', value: '120.30' }, 30),
    flight: await order(mandates.travel, travel, usd('342.17'), 12),
    bag: await order(mandates.travel, travel, usd('88.40'), 10),
    denied: await order(mandates.buyer, buyer, usd('5200'), 5, denied),
    unnamed: await order(mandates.travel, travel, usd('700'), 4, { ...denied, mandateRef: '' }),
    violation: await order(mandates.buyer, buyer, usd('4800'), 3),
  };
  const revocations = [
    await revoke(mandates.revoked, alice, { reason: 'The internship is over.' }),
    await revoke(mandates.scheduled, alice, {
      reason: 'Until the offsite only.',
      effectiveAt: fromNow(5 * DAY),
    }),
  ];
  const people = { alice, bob, buyer, travel, intern, courier, planner, mallory, shop, airline };
  await ledger.load(
    { parties: Object.values(people), chain: [trip, supplies, books, ...Object.values(mandates)] },
    ...Object.values(actions).flat(),
    ...revocations,
  );
  await ledger.post(await revoke(mandates.travel, mallory, { reason: 'Because I say so.' }));
  await ledger.client.markKeyCompromised({
    verificationMethod: courier.verificationMethod,
    reason: 'Found in a public repository.',
  });
  return { ...people, trip, supplies, books, mandates, actions, order };
}
