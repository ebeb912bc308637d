import { cut, Refusal, type ActionOutcome } from '#hacp';
import { applyOutcome } from '../budget-effects.js';
import { factName } from '../budget-facts.js';
import { isWithinAsked } from '../budget.js';
import type { KindDefinition } from './definition.js';
import { extensionKeyRefusal, extensionKind } from './extension.js';
import type { LogState } from './log-state.js';
import { signingKeyOf } from './signed.js';

/** Logged whoever signed it, and before its reservation too: a receiver whose answer was lost reports `FAILED`. */
export const outcomeKind: KindDefinition<ActionOutcome> = {
  ...extensionKind('outcome'),
  limited: ({ createdAt, amount }) => ({
    ids: { 'amount.currency': amount?.currency ?? '' },
    times: { createdAt },
  }),
  needs: (record) => ({
    keys: [signingKeyOf(record)],
    budgetFacts: [
      factName.reserved(record.actionDigest),
      factName.outcome(record.actionDigest, record.verifier),
    ],
  }),
  refusal: (record, log) => extensionKeyRefusal(record, log) ?? amountRefusal(record, log),
  evolve: (log, record, index) => applyOutcome(log.budgets, record, index),
};

/** Only the reserving verifier is told, or anyone could find out an envelope's amount by trying. */
function amountRefusal(outcome: ActionOutcome, { budgets }: LogState): Refusal | undefined {
  const reserved = budgets.get(factName.reserved(outcome.actionDigest));
  if (reserved?.verifier !== outcome.verifier || isWithinAsked(reserved.asked, outcome)) return undefined;
  const { asked } = reserved;
  return new Refusal(
    'FINAL_AMOUNT_INVALID',
    asked
      ? `amount: a final amount must be in the envelope's currency, and at most its ${cut(asked.currency)} ${asked.value}`
      : 'amount: the envelope has no amount that can be read, so its outcome can have none',
  );
}
