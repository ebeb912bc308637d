import { shapes, type Agent, type Approved, type Pending, type ProposalRequest } from '#agent';
import { quote } from '#hacp';
import type { Shape } from '#hcp';
import { valueInWords } from '#inbox';
import { LIMIT_LABELS } from '#limit-words';
import type { Alice } from './alice.js';
import { ALICE } from './servers.js';
import { step, type Step } from './step.js';
import { audienceOf, SUPPLIER_NAMES } from './suppliers.js';

const SAID = 'order 20 laptops, under 30,000';

const proposal = (): ProposalRequest => ({
  principal: { id: ALICE, type: 'HUMAN' },
  communication: SAID,
  rationale: 'No supplier has all 20 in stock. I took the currency to be US dollars.',
  intent: { type: 'order.place', statement: 'Order 20 laptops.' },
  constraints: { maxTotalAmount: { currency: 'USD', value: '30000.00' }, maxTotalQuantity: 20 },
  fieldSources: [
    { path: '/constraints/maxTotalAmount', quote: 'under 30,000' },
    { path: '/constraints/maxTotalQuantity', quote: '20 laptops' },
  ],
  mandate: {
    audience: [...SUPPLIER_NAMES, 'careless' as const].map(audienceOf),
    notAfter: new Date(Date.now() + 86_400_000).toISOString(),
    maxDelegationDepth: 1,
  },
  expiresInSeconds: 3600,
});

/** Proposes terms until Alice signs them, or says to stop. */
export async function* getAuthority(
  agent: Agent,
  alice: Alice,
  signal: AbortSignal,
): AsyncGenerator<Step, Approved | undefined> {
  for (;;) {
    const { id } = await agent.approvals.propose(proposal());
    yield step(
      `Alice writes "${SAID}". Her agent proposes that as a Decision.`,
      ...(await alice('proposal', id)),
    );
    const outcome = await agent.waitForAuthority(id, { signal });
    if (outcome.state === 'APPROVED') {
      yield step('She sees what it guessed, and signs.', ...outcome.changes.map(changeInWords));
      return outcome;
    }
    const again = shapes.discrete(['Propose again', 'Stop'], { label: 'Shall I propose the order again?' });
    const rationale =
      'I am a script, and cannot follow a correction. You can change my limits before you sign.';
    const answer = yield* ask(
      agent,
      alice,
      again,
      { rationale, signal },
      outcome.state === 'REJECTED'
        ? `She rejects it: ${quote(outcome.correction ?? '')} The agent asks whether to propose again.`
        : `The proposal is ${outcome.state}, which is not consent. The agent asks whether to propose again.`,
    );
    if (answer.state !== 'ANSWERED' || answer.value === 'Stop') return undefined;
  }
}

function changeInWords({ path, to }: Approved['changes'][number]): string {
  const name = path.split('/').at(-1) ?? '';
  const labels: Partial<Record<string, string>> = LIMIT_LABELS;
  return `She has set ${quote(labels[name] ?? name)} to ${valueInWords(to)}.`;
}

export async function* askAboutDelivery(
  agent: Agent,
  alice: Alice,
  signal: AbortSignal,
): AsyncGenerator<Step> {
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
  const rationale = 'The suppliers need to know where and when.';
  const answer = yield* ask(
    agent,
    alice,
    delivery,
    { rationale, signal },
    'The agent asks about delivery. Such a question gives no authority.',
  );
  if (answer.state === 'ANSWERED')
    yield step(`She answers: ${answer.value.office}, within ${answer.value.days} days.`);
  else if (answer.state === 'REJECTED') yield step(`She answers in her own words: ${quote(answer.text)}`);
  else yield step(`The question is ${answer.state}.`);
}

async function* ask<S extends Shape>(
  agent: Agent,
  alice: Alice,
  shape: S,
  { rationale, signal }: { rationale: string; signal: AbortSignal },
  title: string,
) {
  let announce: (pending: Pending) => void;
  const pending = new Promise<Pending>((resolve) => (announce = resolve));
  const answering = agent.ask(ALICE, shape, {
    rationale,
    signal,
    expiresInSeconds: 600,
    onPending: (each) => announce(each),
  });
  const asked = await Promise.race([pending, answering.then(() => undefined)]);
  if (asked) yield step(title, ...(await alice('question', asked.id)));
  return answering;
}
