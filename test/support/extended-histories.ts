import { digestOf } from '#hacp';
import { act, decide, fromNow, HOUR, mandate, receipt, usd } from './cast.js';
import { outcome, reservation, review } from './extensions.js';
import { historyOf } from './histories.js';

/**
 * A history of `historyOf`, mixed with actions under a total that the airline reserves, and with outcomes and reviews by
 * anyone about anything. Each reservation follows its chain and its envelope. All else comes in any order.
 */
export async function extendedHistoryOf(script, options) {
  const history = await historyOf(script, options);
  const { alice, agent, sub, airline, parties, root } = history;
  const decision = await decide(alice, { constraints: { maxUses: 100 } });
  const first = await mandate(decision, alice, agent, { audience: root.audience });
  const chain = [decision, first, await mandate(first, agent, sub)];
  const action = { type: 'flight.book', target: `${root.audience[0]}/1`, parameters: { amount: usd('100') } };
  const envelopes = await Promise.all(
    [agent, sub, sub].map((who) => act(chain[who === agent ? 1 : 2], who, undefined, { action })),
  );
  const added = [...chain, ...envelopes];
  for (const [i, envelope] of envelopes.entries())
    added.push(await receipt(envelope, airline, { evaluatedAt: fromNow(i * HOUR) }));

  const all = [...envelopes, ...history.records];
  for (const { picks } of script.steps.slice(0, 10)) {
    const pick = (n, items) => items[(picks[n] >> 2) % items.length];
    const about = pick(0, picks[1] % 4 ? all.filter((record) => record.action) : all);
    const signer = picks[2] % 2 ? pick(2, parties) : picks[3] % 3 ? airline : alice;
    added.push(
      await (picks[3] % 3
        ? outcome(about, signer, pick(4, ['SUCCEEDED', 'FAILED', 'UNKNOWN']))
        : review({ actionDigest: digestOf(about) }, signer)),
    );
  }

  const records = [...history.records];
  const insert = (record, n, from = 0) =>
    records.splice(from + (script.order[n % 64] % (records.length - from + 1)), 0, record);
  added.forEach((record, n) => insert(record, n));
  for (const [n, envelope] of envelopes.slice(0, 2).entries())
    insert(
      await reservation(envelope, airline),
      63 - n,
      1 + Math.max(...[...chain, envelope].map((each) => records.indexOf(each))),
    );
  return { ...history, records, budget: decision };
}

/** Like `recordLines`, and it sends each reservation to its own route, with its envelope from `among`. */
export async function sendRecords({ client, http }, records, among = records) {
  const at = records.findIndex(({ type }) => type === 'reservation');
  const before = (at < 0 ? records : records.slice(0, at)).map((record) => JSON.stringify(record));
  const results = before.length > 0 ? await client.recordLines(before) : [];
  if (at < 0) return results;
  const envelope = among.find((record) => digestOf(record) === records[at].actionDigest);
  const { json } = await http('/v1/reservations', { json: { envelope, reservation: records[at] } });
  return [...results, json, ...(await sendRecords({ client, http }, records.slice(at + 1), among))];
}
