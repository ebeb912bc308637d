import { scopeFault, type ActionEnvelope, type Decision, type Mandate } from '#hacp';
import { chargeOf, passedTotals, type Usage } from '#rules';
import type { Action } from '../tools/guarded-tool.js';

// The rules read only an envelope's action, so they can judge a call before anything is signed.

type Scope = { decision: Pick<Decision, 'intent'>; mandate: Pick<Mandate, 'permissions' | 'constraints'> };

/** The reasons for which a Mandate's terms deny an action. Whether its totals have room is another question. */
export function denialsOf({ decision, mandate }: Scope, action: Action): string[] {
  const envelope = { action } as ActionEnvelope;
  const timing = { now: Date.now(), skewMs: 0 };
  const fault = scopeFault(decision as Decision, mandate as Mandate, envelope, timing, 'strict', {
    countsTotals: true,
  });
  return fault?.verdict === 'DENY' ? fault.reasonCodes : [];
}

/** Whether an action is within totals of which nothing has been used. */
export const fitsTotals = (constraints: Mandate['constraints'], action: Action): boolean =>
  passedTotals(constraints, chargeOf(constraints, { action } as ActionEnvelope)).length === 0;

export const fitsWhatIsLeft = ({ amount, quantity, uses }: Usage['left'], action: Action): boolean =>
  fitsTotals({ maxTotalAmount: amount, maxTotalQuantity: quantity, maxUses: uses }, action);
