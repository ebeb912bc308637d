import { cut, type Receipt } from '#hacp';
import { finding, type Finding } from './finding.js';
import { mandateRefOf, type Action } from './record.js';

// A Decision is erased in steps, and what is left between them would mislead: an ALLOW without its review, say. So from
// the first step on, nothing under it is judged. That step declares the violations that were open.

/**
 * The findings about a Receipt under a chain that the erasure entry `closer` closed. It is never a violation, since
 * only the ledger says that the chain had ended, and no feed item need have told the receiver.
 */
export function erasedChainFindings(action: Action, closer: number): Finding[] {
  if (action.index < closer) return [];
  const { verifier, verdict, evaluatedAt } = action.receipt;
  const ref = mandateRefOf(action);
  const message = `${cut(verifier)} answered ${verdict} at ${cut(evaluatedAt)} (Receipt ${cut(action.id)}) under ${cut(ref)}, and that was logged after entry ${closer} erased the chain.`;
  return [finding('RECEIPT_UNDER_ERASED_CHAIN', action, [ref], message)];
}

/** For a Receipt on a receiver's own list, which an erasure names by its digest. */
export const erasedReceiptFinding = (receipt: Receipt): Finding =>
  finding(
    'RECEIPT_ERASED',
    receipt,
    [receipt.mandateRef],
    `Receipt ${cut(receipt.id)} is on the receiver's list, and the ledger says that it was logged, and erased with its chain.`,
  );
