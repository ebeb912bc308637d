import type { ActionResult } from '#agent';
import { isOutage, Refusal } from '#hacp';
import { counted } from '#plural';
import type { Alice } from './alice.js';
import { addressOf, orderInWords, place, RUSH_ORDER, verdictInWords, type Buyer } from './orders.js';
import type { Running } from './servers.js';
import { step, type Step } from './step.js';
import { audienceOf } from './suppliers.js';

/** The order that needs Alice's judgment. It gives every answer that West sent. */
export async function* placeRushOrder(
  { suppliers }: Running,
  buyer: Buyer,
  alice: Alice,
  signal: AbortSignal,
): AsyncGenerator<Step, ActionResult[]> {
  const { agent, mandate } = buyer;
  const title = `A rush order of ${orderInWords(RUSH_ORDER)} needs her judgment.`;
  const { answer: held, line } = await place(suppliers, 'west', buyer, RUSH_ORDER);
  if (held?.verdict !== 'REVIEW') {
    yield step(title, line);
    return held ? [held] : [];
  }
  const { envelope, receipt } = held;
  const request = { envelope, receipt, rationale: 'Two people start on Monday.', expiresInSeconds: 600 };
  const asked = await agent.approvals.requestReview(request).catch((error: unknown) => {
    if (error instanceof Refusal && !isOutage(error)) return error;
    throw error;
  });
  if (asked instanceof Refusal) {
    yield step(title, line, `She is not asked, since no answer could allow it: ${asked.code}`);
    return [held];
  }
  yield step(title, line, ...(await alice('review', asked.id)));
  let review = asked;
  while (review.state === 'PENDING') review = await agent.approvals.review(asked.id, { wait: 25, signal });
  if (review.state !== 'APPROVED') {
    yield step(`The review is ${review.state}, so nothing is ordered.`);
    return [held];
  }
  const send = () => agent.send(mandate, envelope, addressOf(suppliers, 'west', buyer, RUSH_ORDER));
  const [first, second] = [await send(), await send()];
  yield step(
    'She sees the exact order, and signs for it. It is sent again, and then by mistake once more.',
    `${audienceOf('west')}: ${verdictInWords(first)}`,
    `${audienceOf('west')}: ${second.repeated ? 'the same Receipt' : verdictInWords(second)}`,
    `The shop has got ${counted(suppliers.rushOrders(), 'rush order')}.`,
  );
  return [held, first, second];
}
