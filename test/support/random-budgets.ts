import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { digestOf } from '#hacp';
import { act, decide, mandate, party, receipt, revoke, usd } from './cast.js';
import { outcome, reservation } from './extensions.js';

// Random trees of Mandates, the parties that spend under them, and a model of their totals in whole cents.

const SHOPS = ['https://a.example', 'https://b.example'];
const SUMS = ['cents', 'quantity', 'uses'];
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 3 });
const between = (min, max) => fc.integer({ min, max });
const ENDINGS = ['FAILED', 'FAILED', 'SUCCEEDED', 'LOWER', 'UNKNOWN', 'FAILED by the rival'];

export const plans = fc.record({
  limits: fc.record({
    cents: between(5000, 20_000),
    quantity: maybe(between(15, 40)),
    uses: maybe(between(6, 15)),
  }),
  mandates: fc.array(fc.record({ parent: fc.nat(), percent: between(40, 100) }), {
    minLength: 3,
    maxLength: 7,
  }),
  actions: fc.array(
    fc.record({
      ...{ under: fc.nat(), shop: between(0, 1), cents: between(1, 4000), quantity: between(0, 4) },
      ...{
        isLoggedFirst: fc.boolean(),
        hasRival: fc.boolean(),
        isAnswerLost: fc.boolean(),
        delay: between(0, 60),
      },
      endings: fc.array(fc.constantFrom(...ENDINGS), { maxLength: 3 }),
    }),
    { minLength: 20, maxLength: 24 },
  ),
  revocation: maybe(fc.record({ of: fc.nat(), afterActions: between(5, 15) })),
});

export const money = (cents) => usd(`${Math.floor(cents / 100)}.${String(cents % 100).padStart(2, '0')}`);
const centsOf = ({ value }) => Number(value.replace('.', ''));

const constraintsOf = ({ cents, quantity, uses }) => ({
  maxTotalAmount: money(cents),
  ...(quantity !== undefined && { maxTotalQuantity: quantity }),
  ...(uses !== undefined && { maxUses: uses }),
});

export const alice = party('alice');
export const agents = [0, 1, 2].map(() => party('agent'));
/** Two verifiers for each shop, which race for the same envelopes. */
export const shops = SHOPS.map((audience) => [0, 1].map(() => party('shop', { audiences: [audience] })));

/** The Decision, then its Mandates. Each has `path`, the links from the Decision down to itself. */
export async function treeOf({ limits, mandates }) {
  const links = [
    { record: await decide(alice, { constraints: constraintsOf(limits) }), holder: alice, limits },
  ];
  links[0].path = [links[0]];
  for (const [i, { parent, percent }] of mandates.entries()) {
    const above = links[parent % links.length];
    const lower = (name) => above.limits[name] && Math.ceil((above.limits[name] * percent) / 100);
    const link = {
      holder: agents[i % agents.length],
      limits: Object.fromEntries(SUMS.map((name) => [name, lower(name)])),
    };
    const terms = { audience: SHOPS, constraints: constraintsOf(link.limits) };
    links.push(
      Object.assign(link, {
        record: await mandate(above.record, above.holder, link.holder, terms),
        path: [...above.path, link],
      }),
    );
  }
  return links;
}

export function order({ record, holder }, shop, cents, quantity) {
  const parameters = { amount: money(cents), quantity };
  return act(record, holder, parameters, {
    action: { type: 'flight.book', target: `${SHOPS[shop]}/x`, parameters },
  });
}

/** Plays a plan, all at once. `send(path, json)` repeats a request until it is answered. Gives every reservation's answer, and every other acknowledgement. */
export async function play(plan, links, send) {
  const [answers, recorded] = [[], []];
  async function record(json) {
    const answer = await send('/v1/records', json);
    expect(answer.status).toBeLessThan(300);
    recorded.push({ index: answer.json.index, id: json.id });
  }
  async function reserve(envelope, verifier) {
    const { status, json } = await send('/v1/reservations', {
      envelope,
      reservation: await reservation(envelope, verifier),
    });
    answers.push({
      actionDigest: digestOf(envelope),
      verifier: verifier.id,
      index: json.index,
      code: json.code,
    });
    return status < 300;
  }

  async function run(action, envelope, verifier, rival) {
    const reserving = reserve(envelope, verifier);
    // A receiver that hears nothing either asks again, or gives up and reports while its request may still be under way.
    const givesUp = action.isAnswerLost && action.endings[0] === 'FAILED';
    if (!givesUp) {
      const isGranted = await (action.isAnswerLost ? reserve(envelope, verifier) : reserving);
      if (isGranted) await record(await receipt(envelope, verifier));
      else return reserving;
    }
    const endingOf = (ending) => {
      if (ending === 'LOWER') return outcome(envelope, verifier, 'SUCCEEDED', money(action.cents >> 1));
      return ending.endsWith('rival')
        ? outcome(envelope, rival, 'FAILED')
        : outcome(envelope, verifier, ending);
    };
    return Promise.all([reserving, ...action.endings.map(async (ending) => record(await endingOf(ending)))]);
  }

  let finished = 0;
  await Promise.all(
    plan.actions.map(async (action) => {
      const envelope = await order(
        links[1 + (action.under % (links.length - 1))],
        action.shop,
        action.cents,
        action.quantity,
      );
      const [own, rival] = shops[action.shop];
      await sleep(5 * action.delay);
      if (action.isLoggedFirst) await record(envelope);
      await Promise.all([run(action, envelope, own, rival), action.hasRival && reserve(envelope, rival)]);
      if (++finished === plan.revocation?.afterActions)
        await record(await revoke(links[plan.revocation.of % links.length].record, alice));
    }),
  );
  return { answers, recorded };
}

/**
 * Goes through a log with none of the ledger's arithmetic, and leaves `used` and `isRevoked` on each link. It gives the
 * reservations by their envelope's digest, and what is wrong with the entries that the log should not hold.
 */
export function replayModel(entries, links) {
  const byId = new Map(
    links.map((link) => [link.record.id, Object.assign(link, { used: { cents: 0, quantity: 0, uses: 0 } })]),
  );
  const [envelopes, reservations, settled] = [new Map(), new Map(), new Set()];
  const faults = [];
  const add = (envelope, share, sign) => {
    for (const { used } of byId.get(envelope.mandateRef).path)
      for (const name in share) used[name] += sign * share[name];
  };
  const shareOf = ({ action: { parameters } }) => ({
    cents: centsOf(parameters.amount),
    quantity: parameters.quantity,
    uses: 1,
  });

  for (const { index, record } of entries) {
    const { type, actionDigest, verifier } = record;
    const [envelope, settlement] = [envelopes.get(actionDigest), `${actionDigest} ${verifier}`];
    const fault = (what) => faults.push(`entry ${index} ${what}`);
    if (type === 'action-envelope') {
      if (envelopes.has(digestOf(record))) fault('repeats an envelope');
      envelopes.set(digestOf(record), record);
    } else if (type === 'revocation') {
      byId.get(record.objectRef).isRevoked = true;
    } else if (type === 'reservation') {
      if (reservations.has(actionDigest)) fault('reserves an envelope again');
      if (settled.has(settlement)) fault('follows its outcome');
      reservations.set(actionDigest, { index, verifier });
      add(envelope, shareOf(envelope), 1);
      for (const link of byId.get(envelope.mandateRef).path) {
        if (link.isRevoked) fault('follows a revocation');
        for (const name of SUMS)
          if (link.used[name] > link.limits[name]) fault(`passes the total of ${name}`);
      }
    } else if (type === 'outcome' && record.result !== 'UNKNOWN' && !settled.has(settlement)) {
      settled.add(settlement);
      if (reservations.get(actionDigest)?.verifier !== verifier) continue;
      const share = shareOf(envelope);
      add(
        envelope,
        record.result === 'FAILED'
          ? share
          : { cents: record.amount ? share.cents - centsOf(record.amount) : 0 },
        -1,
      );
    }
  }
  return { reservations, faults };
}
