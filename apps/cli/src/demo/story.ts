import { setTimeout as sleep } from 'node:timers/promises';
import type { Mandate } from '#hacp';
import { usageInWords } from '#limit-words';
import type { Alice } from './alice.js';
import { askAboutDelivery, getAuthority } from './asking.js';
import { auditQuarter, auditSoFar, untilLogged } from './audit.js';
import { actionFor, ORDER, orderInWords, place, type Buyer } from './orders.js';
import { placeRushOrder } from './rush-order.js';
import type { Running } from './servers.js';
import { step, type Step } from './step.js';
import { audienceOf, SUPPLIER_NAMES, type SupplierName } from './suppliers.js';
import { yearsLater } from './years-later.js';

/** If the user has raised the limits, the careless order may be within them, and no alert comes. */
const ALERT_WAIT_MS = 10_000;

type Buyers = Record<SupplierName, Buyer>;

/** Tells the story, step by step. Every result that it prints is a real server's. */
export async function* tellStory(running: Running, alice: Alice, signal: AbortSignal): AsyncGenerator<Step> {
  const { agent, suppliers } = running;
  const approved = yield* getAuthority(agent, alice, signal);
  if (!approved) {
    yield step('The agent has no authority, and orders nothing.');
    return;
  }
  const { decision, mandate } = approved;
  const usage = async () =>
    usageInWords(await agent.usage(mandate)).map(({ label, text }) => `${label}: ${text}`);

  const buyers = await delegate(running, mandate);
  const placed = await Promise.all(SUPPLIER_NAMES.map((name) => place(suppliers, name, buyers[name], ORDER)));
  yield step(
    `${mandate.maxDelegationDepth > 0 ? 'Three sub-agents each order' : 'The agent may not delegate, so it orders'} ${orderInWords(ORDER)}, from three suppliers at once. West knows nothing of HACP, and stands behind the gateway.`,
    ...placed.map(({ line }) => line),
    ...(await usage()),
  );

  const answers = [
    ...placed.flatMap(({ answer }) => answer ?? []),
    ...(yield* placeRushOrder(running, buyers.west, alice, signal)),
  ];
  yield* askAboutDelivery(agent, alice, signal);
  const receipts = new Map(answers.map(({ receipt, verdict }) => [receipt.id, verdict]));
  const outcome = [...receipts.values()].filter((verdict) => verdict === 'ALLOW').length;
  await untilLogged(running, { receipt: receipts.size, outcome }, signal);
  yield await auditSoFar(running);

  yield await orderCarelessly(running, buyers.south, signal);

  yield step('Alice can end it all at any time.', ...(await alice('revocation', decision.id)));
  const statusOf = async ({ id }: Mandate) => (await running.ledger.status(id)).status;
  while ((await statusOf(buyers.north.mandate)) !== 'REVOKED') await sleep(500, undefined, { signal });
  const last = await place(suppliers, 'north', buyers.north, ORDER);
  yield step(
    'She has revoked it. One more order is tried.',
    `sub-agent: ${await statusOf(buyers.north.mandate)}`,
    last.line,
  );

  await untilLogged(running, { receipt: receipts.size + 1 + Number(!!last.answer), outcome: 0 }, signal);
  yield* auditQuarter(running);
  yield* yearsLater(running, decision.id);
}

/** Each sub-agent gets the whole budget. It is the ledger that keeps their sum within it. */
async function delegate({ agent, subAgents }: Running, root: Mandate): Promise<Buyers> {
  const buyerFor = async (name: SupplierName): Promise<Buyer> =>
    root.maxDelegationDepth > 0
      ? { agent: subAgents[name], mandate: await agent.delegate(root, { subject: subAgents[name].id }) }
      : { agent, mandate: root };
  return { north: await buyerFor('north'), south: await buyerFor('south'), west: await buyerFor('west') };
}

async function orderCarelessly(
  { suppliers, alert }: Running,
  { agent, mandate }: Buyer,
  signal: AbortSignal,
): Promise<Step> {
  const envelope = await agent.sign(mandate, actionFor(audienceOf('careless'), ORDER));
  const sentAt = performance.now();
  await suppliers.allowCarelessly(envelope);
  const heard = await Promise.race([alert, sleep(ALERT_WAIT_MS, undefined, { signal, ref: false })]);
  return step(
    `A careless supplier allows ${orderInWords(ORDER)}, and asks nobody.`,
    ...(heard
      ? [
          `The on-call engineer's webhook hears ${heard.finding.code} after ${Math.round(heard.at - sentAt)} ms:`,
          heard.finding.message,
        ]
      : ['No violation is reported.']),
  );
}
