import { act, AUDIENCE, mandate, party, receipt, story, usd } from './cast.js';
import { sendRecords } from './extended-histories.js';
import { outcome, reservation, review } from './extensions.js';

const HOTEL = 'https://hotel.example';

/**
 * Logs five actions under a Decision with a total of USD 1,000 and a sub-agent's Mandate with one of USD 500:
 *
 * | Action       | By    | At      | Asks | Then                                                   |
 * | ------------ | ----- | ------- | ---- | ------------------------------------------------------ |
 * | `cheaper`    | agent | airline | 300  | succeeds for 250.50                                    |
 * | `reviewed`   | sub   | airline | 200  | is approved after a REVIEW, and fails                  |
 * | `unanswered` | sub   | hotel   | 100  | is reserved, and has no Receipt                        |
 * | `careless`   | agent | airline | 600  | is allowed with no reservation                         |
 * | `last`       | sub   | hotel   | 200  | is reserved, which with `careless` passes the Decision |
 */
export async function logSpending(ledger) {
  const { alice, agent, sub, airline, decision } = await story({
    constraints: { maxTotalAmount: usd('1000.00'), maxUses: 10 },
  });
  const hotel = party('hotel', { audiences: [HOTEL] });
  const root = await mandate(decision, alice, agent, { audience: [AUDIENCE, HOTEL] });
  const child = await mandate(root, agent, sub, {
    constraints: { ...root.constraints, maxTotalAmount: usd('500.00') },
  });
  const buy = (who, at, value) =>
    act(who === agent ? root : child, who, undefined, {
      action: { type: 'flight.book', target: `${at.key.audiences[0]}/1`, parameters: { amount: usd(value) } },
    });
  const actions = {
    cheaper: await buy(agent, airline, '300'),
    reviewed: await buy(sub, airline, '200'),
    unanswered: await buy(sub, hotel, '100'),
    careless: await buy(agent, airline, '600'),
    last: await buy(sub, hotel, '200'),
  };
  const { cheaper, reviewed, unanswered, careless, last } = actions;
  const asked = await receipt(reviewed, airline, {
    verdict: 'REVIEW',
    reasonCodes: ['HUMAN_REVIEW_REQUIRED'],
  });
  const records = await Promise.all([
    ...[
      reservation(cheaper, airline),
      receipt(cheaper, airline),
      outcome(cheaper, airline, 'SUCCEEDED', usd('250.50')),
    ],
    ...[reviewed, asked, review(asked, alice), reservation(reviewed, airline)],
    ...[
      receipt(reviewed, airline, { reasonCodes: ['HUMAN_APPROVED'] }),
      outcome(reviewed, airline, 'FAILED'),
    ],
    ...[reservation(unanswered, hotel), careless, receipt(careless, airline)],
    ...[reservation(last, hotel), receipt(last, hotel)],
  ]);
  const cast = { alice, agent, sub, airline, hotel, decision, root, child };
  for (const each of [alice, agent, sub, airline, hotel]) await ledger.register([each]);
  await ledger.load({ chain: [decision, root, child] });
  const results = await sendRecords(ledger, records, Object.values(actions));
  const refused = results.find(({ index }) => index === undefined);
  if (refused) throw new Error(JSON.stringify(refused));
  return { ...cast, ...actions };
}
