import { notFound, type Page, type Paging } from '#api';
import type { ActionSummary } from '#approvals';
import { actionOf, isInDoubt, mayHaveReceived } from '#audit';
import { formatAmount, type ActionEnvelope, type Decision, type Mandate, type Receipt } from '#hacp';
import { amountOf, linkOf, type AuditFacts, type KeyState } from '#rules';
import { slices } from '#sql';
import { firstPageWithItems, positionOf, type Logged, type PersonRecords } from './person-records.js';
import { endingOf } from './read-ending.js';

const ACTIONS_PER_PAGE = 25;
const SEARCHES_AT_ONCE = 5;
/** How many of an envelope's Receipts are looked through for one by a registered receiver. */
const RIVALS = 10;

/** What was tried under one of a person's Decisions, newest first. */
export async function listActions(
  records: PersonRecords,
  { decision: id, ...paging }: Paging & { decision: string },
): Promise<Page<ActionSummary>> {
  const [decision] = (await records.decisions({ id, limit: 1 })).items;
  if (!decision) throw notFound('a Decision of yours with that id');
  const limit = Math.min(paging.limit ?? Infinity, ACTIONS_PER_PAGE);
  return firstPageWithItems(paging.cursor?.toString(), async (cursor) => {
    const page = await records.search<Receipt>({
      decision: id,
      kind: 'receipt',
      order: 'desc',
      cursor,
      limit,
    });
    const summaries: (ActionSummary | undefined)[] = [];
    for (const some of slices(page.items, SEARCHES_AT_ONCE))
      summaries.push(...(await Promise.all(some.map((each) => summaryOf(each, decision, records)))));
    return { items: summaries.filter((each) => each !== undefined), next: page.next };
  });
}

/** Nothing, for a Receipt that does not report an action under the Decision. Anyone can sign one that names it. */
async function summaryOf(
  logged: Logged<Receipt>,
  decision: Decision,
  records: PersonRecords,
): Promise<ActionSummary | undefined> {
  const { record: receipt } = logged;
  const { actionDigest, verifier, verdict } = receipt;
  const [envelope] = (
    await records.search<ActionEnvelope>({ actionDigest, kind: 'action-envelope', limit: 1 })
  ).items.map(({ record }) => record);
  const mandate = await records.validMandate((envelope ?? receipt).mandateRef, decision);
  if (!mandate) return undefined;

  const key = await records.keyOf(receipt);
  const isNamed = isReceiverOf(mandate.record, key);
  // A stranger's envelope is nothing that the person's agent did, but the person must see it if their receiver ran it.
  const isOwn = envelope?.agent === mandate.record.subject;
  if (key.personal || !(isNamed || isOwn) || (envelope && !isOwn && verdict !== 'ALLOW')) return undefined;
  const isRegistered = isNamed || !!key.audiences?.length;
  const facts = factsOf(
    mandate,
    key,
    !isRegistered && (await isAnsweredByReceiver(receipt, mandate, records)),
  );
  if (envelope && !isNamed && !mayHaveReceived(verifier, envelope, facts)) return undefined;

  const entry = { kind: 'receipt', record: receipt, ...positionOf(logged) } as const;
  const money = envelope && amountOf(envelope);
  return {
    time: receipt.evaluatedAt,
    agent: envelope?.agent,
    receiver: verifier,
    verdict,
    mandateId: mandate.record.id,
    action: envelope?.action.type,
    target: envelope?.action.target,
    amount: money && { currency: money.currency, value: formatAmount(money.value) },
    unverified: !isRegistered || isInDoubt(actionOf(entry, envelope), facts) || undefined,
    ...(envelope && (await endingOf(entry, envelope, mandate.record, records))),
  };
}

const isReceiverOf = ({ audience }: Mandate, { controller, audiences = [] }: KeyState): boolean =>
  [controller, ...audiences].some((each) => audience.includes(each));

async function isAnsweredByReceiver(
  { actionDigest }: Receipt,
  mandate: Logged<Mandate>,
  records: PersonRecords,
): Promise<boolean> {
  const { items } = await records.search<Receipt>({ actionDigest, kind: 'receipt', limit: RIVALS });
  const keys = await Promise.all(items.map(({ record }) => records.keyOf(record)));
  return keys.some((key) => isReceiverOf(mandate.record, key));
}

/** As much as the audit's rules need in order to judge one Receipt's signer. */
function factsOf(logged: Logged<Mandate>, key: KeyState, hasReceiver: boolean): AuditFacts {
  const entry = { kind: 'mandate', record: logged.record, ...positionOf(logged) } as const;
  const link = { ...linkOf(logged.record), entry };
  return {
    chain: () => ({
      mandates: link.kind === 'mandate' ? [link] : [],
      decisions: [],
      missing: [],
      broken: false,
    }),
    key: () => key,
    audiencesOf: () => key.audiences ?? [],
    hasReceiver: () => hasReceiver,
    cutoffsOf: () => [],
    compromisesOf: () => [],
    supersedersOf: () => [],
  };
}
