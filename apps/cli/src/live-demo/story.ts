import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { shapes, type AnswerOutcome, type Approved, type ProposalRequest } from '#agent';
import { LedgerError } from '#client';
import { quote } from '#hacp';
import { valueInWords } from '#inbox';
import { saveBundle } from '../commands/export.js';
import type { Step } from '../demo-story.js';
import { verdictOf } from '../report-text.js';
import { IN_PARALLEL } from '../signature-pool.js';
import { verifyFile } from '../verify-file.js';
import { LAPTOPS, orderInWords, ordersUnder, place } from './orders.js';
import { ALICE, type Running } from './servers.js';
import { SHOP } from './shop.js';

const SAID = `order ${LAPTOPS} laptops, under 30,000`;
const step = (title: string, ...lines: string[]): Step => ({ title, lines });

const proposal = (): ProposalRequest => ({
  principal: { id: ALICE, type: 'HUMAN' },
  communication: SAID,
  rationale: 'The shop has them in stock at 1,400 each. I took the currency to be US dollars.',
  intent: { type: 'order.place', statement: `Order ${LAPTOPS} laptops.` },
  constraints: { maxAmount: { currency: 'USD', value: '30000.00' }, maxQuantity: LAPTOPS },
  fieldSources: [
    { path: '/constraints/maxAmount', quote: 'under 30,000' },
    { path: '/constraints/maxQuantity', quote: `${LAPTOPS} laptops` },
  ],
  mandate: { audience: [SHOP], notAfter: new Date(Date.now() + 86_400_000).toISOString() },
  expiresInSeconds: 3600,
});

/** What the scripted agent does, step by step. Every outcome that it prints is a real server's. */
export async function* tellLiveStory(running: Running, signal: AbortSignal): AsyncGenerator<Step> {
  const approved = yield* getAuthority(running, signal);
  if (!approved) {
    yield step('The agent has no authority, and orders nothing.', 'Ctrl-C ends the demo.');
    return;
  }
  const { mandate, changes } = approved;
  yield step(
    'You have signed a Decision and a Mandate. The agent has checked both signatures.',
    ...changes.map(({ path, to }) => `You changed ${path.split('/').at(-1)} to ${valueInWords(to)}.`),
  );

  const { within, above } = ordersUnder(mandate);
  const first = within && (await place(running, mandate, within));
  yield first
    ? step(`The agent orders ${orderInWords(within)}, within your limits.`, first.line)
    : step('Your limits allow not even one laptop, so the agent orders none.');
  const second = await place(running, mandate, above);
  yield step(`It tries ${orderInWords(above)}, above your limit.`, second.line);

  yield* askAboutDelivery(running, signal);
  for (const answer of [first?.answer, second.answer])
    if (answer) await untilLogged(running, answer.receipt.id, signal);
  yield await audit(running, approved);

  yield step(
    'Now open "My agents" in the browser, see what the agent did, and revoke it.',
    'Ctrl-C ends the demo.',
  );
  while ((await running.ledger.status(mandate.id)).status !== 'REVOKED')
    await sleep(500, undefined, { signal });
  const last = await place(running, mandate, within ?? above);
  yield step('You have revoked it. The agent tries to order again.', last.line, 'Ctrl-C ends the demo.');
}

async function* getAuthority(
  { agent }: Running,
  signal: AbortSignal,
): AsyncGenerator<Step, Approved | undefined> {
  for (;;) {
    yield step(
      `You have said "${SAID}", and your agent proposes terms.`,
      'In the browser: sign them, lower the limit first, or reject them.',
    );
    const outcome = await agent.requestAuthority(proposal(), { signal });
    if (outcome.state === 'APPROVED') return outcome;
    yield step(
      outcome.state === 'REJECTED'
        ? `You have rejected them: ${quote(outcome.correction ?? '')}`
        : `The proposal is ${outcome.state}, which is not consent.`,
      'Nothing is ordered. In the browser, the agent asks whether to propose again.',
    );
    const again = shapes.discrete(['Propose again', 'Stop'], { label: 'Shall I propose the order again?' });
    const rationale =
      'I am a script, and cannot follow a correction. You can change my limits before you sign.';
    const answer = await agent.ask(ALICE, again, { rationale, signal });
    if (answer.state !== 'ANSWERED' || answer.value === 'Stop') return undefined;
  }
}

async function* askAboutDelivery({ agent }: Running, signal: AbortSignal): AsyncGenerator<Step> {
  yield step(
    'The agent has a plain HCP question, which gives no authority.',
    'Go back to the inbox and answer it, with its controls or in your own words.',
  );
  const delivery = shapes.composite(
    {
      office: shapes.discrete(['Berlin', 'Lisbon', 'Toronto'], { label: 'Which office?' }),
      days: shapes.continuous({
        label: 'Within how many days?',
        min: 1,
        max: 30,
        step: 1,
        unit: 'days',
        value: 10,
      }),
    },
    { label: 'How should laptops be delivered?' },
  );
  const rationale = 'The shop needs to know where and when.';
  yield step(answerInWords(await agent.ask(ALICE, delivery, { rationale, signal, expiresInSeconds: 600 })));
}

function answerInWords(answer: AnswerOutcome<{ office: string; days: number }>): string {
  if (answer.state === 'ANSWERED')
    return `You have answered: ${answer.value.office}, within ${answer.value.days} days.`;
  return answer.state === 'REJECTED'
    ? `You have answered in your own words: ${quote(answer.text)}`
    : `The question is ${answer.state}.`;
}

/** A Receipt reaches the ledger through the shop's outbox, a moment after the answer. */
async function untilLogged({ ledger }: Running, id: string, signal: AbortSignal): Promise<void> {
  const isMissing = (error: unknown) => {
    if (error instanceof LedgerError && error.code === 'NOT_FOUND') return true;
    throw error;
  };
  while (await ledger.find(id).then(() => false, isMissing)) await sleep(100, undefined, { signal });
}

async function audit({ ledger, verifierKey, folder }: Running, { decision }: Approved): Promise<Step> {
  const file = join(folder, 'bundle.ndjson');
  await saveBundle(ledger, { decision: decision.id, disclose: 'true' }, file);
  const report = await verifyFile(file, verifierKey, IN_PARALLEL);
  const [tie] = report.authentic ? report.summary.confirmations : [];
  if (tie?.decisionId !== decision.id)
    throw new Error(`the bundle does not tie the Decision to its confirmation. ${verdictOf(report)}`);
  return step(
    "An auditor exports a disclosed bundle, and checks it offline with the ledger's key alone.",
    verdictOf(report),
    `The Decision is tied to its confirmation: Co-Op entry ${tie.confirmationIndex} holds the terms that you saw, and entry ${tie.approvalIndex} your approval.`,
  );
}
