import { z } from 'zod';
import {
  ActionEnvelope,
  Decision,
  digestOf,
  Id,
  Mandate,
  parseAmount,
  Receipt,
  Refusal,
  shareOfTotal,
  totalsIn,
  type TotalName,
} from '#hacp';
import { chainDenials, Usage } from '#rules';

// What a person is shown before they answer a REVIEW. The service and the person's client both check it by these rules.

export const ReviewedAction = z.object({
  envelope: ActionEnvelope,
  receipt: Receipt,
  rationale: z.string().describe("The agent's reason. Nothing has checked it"),
  decision: Decision,
  mandates: z.array(Mandate).describe('Root first'),
  totals: z
    .array(z.object({ id: Id, usage: Usage }))
    .describe('For the Decision, and for each Mandate with other totals than the one above it'),
});
export interface ReviewedAction extends Pick<z.infer<typeof ReviewedAction>, 'rationale' | 'totals'> {
  envelope: ActionEnvelope;
  receipt: Receipt;
  decision: Decision;
  mandates: Mandate[];
}

/** Refuses a Receipt that is not a REVIEW of this very envelope. It checks no signature. */
export function requireReviewOf(envelope: ActionEnvelope, receipt: Receipt): void {
  if (receipt.actionDigest !== digestOf(envelope) || receipt.mandateRef !== envelope.mandateRef)
    throw new Refusal('RECEIPT_MISMATCH', 'the Receipt answers another envelope');
  if (receipt.verdict !== 'REVIEW')
    throw new Refusal(
      'NOT_REVIEWABLE',
      `the verdict is ${receipt.verdict}, and only a REVIEW can be answered`,
    );
}

/** Refuses a chain that does not lead from the Decision to the envelope's agent. It checks no signature. */
export function requireChainOf(envelope: ActionEnvelope, decision: Decision, mandates: Mandate[]): void {
  const leaf = mandates.at(-1);
  const faults = [
    ...chainDenials(decision, mandates),
    ...(leaf?.id === envelope.mandateRef ? [] : ['MANDATE_NOT_FOUND']),
    ...(leaf?.subject === envelope.agent ? [] : ['MANDATE_SUBJECT_MISMATCH']),
  ];
  if (faults.length > 0) throw deniedWhateverTheAnswer(faults);
}

export const deniedWhateverTheAnswer = (reasonCodes: string[]): Refusal =>
  new Refusal(
    'ACTION_DENIED',
    `the chain denies this action, and no review overrides that: ${reasonCodes.slice(0, 5).join(', ')}`,
  );

/** When a chain stops allowing anything, in milliseconds. A deadline that cannot be read has passed. */
export const endOfAuthority = (mandates: Mandate[]): number =>
  Math.min(
    ...mandates
      .flatMap(({ notAfter, constraints }) => [notAfter, constraints.notAfter ?? notAfter])
      .map((time) => (typeof time === 'string' && Date.parse(time)) || 0),
  );

/** The totals that have too little left for an action. */
export function totalsWithoutRoom({ limits, left }: Usage, { action }: ActionEnvelope): TotalName[] {
  const rooms = { maxTotalAmount: left.amount?.value, maxTotalQuantity: left.quantity, maxUses: left.uses };
  return totalsIn(limits).filter(
    (name) => (shareOfTotal(name, action)?.value ?? 0n) > (parseAmount(rooms[name]) ?? 0n),
  );
}
