import { cut, isScheduled, Refusal, type TotalName } from '#hacp';
import type { Cutoff } from './feed-item.js';
import { inForceFrom } from './status.js';

const MAX_REASON_CODES = 20;

/** An action that no receiver may allow, with the reason codes that its Receipt would have. */
export class ActionDenied extends Refusal {
  readonly reasonCodes: string[];

  constructor(why: string, reasonCodes: readonly string[]) {
    const shown = reasonCodes.slice(0, MAX_REASON_CODES).map((code) => cut(code));
    super('ACTION_DENIED', `${why} (${shown.join(', ')})`);
    this.reasonCodes = shown;
  }
}

export class ChainRevoked extends Refusal {
  /** For a scheduled revocation: its time, which must be stored as the high-water mark before anyone is told. */
  readonly dueAt?: number;

  constructor(cutoff: Cutoff) {
    super(
      'MANDATE_REVOKED',
      `the envelope's chain was ended by the ${cutoff.cause} at entry ${cutoff.index}`,
    );
    if (isScheduled(cutoff)) this.dueAt = inForceFrom(cutoff);
  }
}

/** It names no sum, since a receiver learns only yes or no. */
export const budgetExceeded = (totals: readonly TotalName[]): Refusal =>
  new Refusal('BUDGET_EXCEEDED', `the action would pass ${totals.join(' and ')} in the envelope's chain`);
