import { LedgerError } from '#client';

/** For a call to a route that an older ledger lacks, and that never answers 404 itself. Gives the failure its cause. */
export const explainMissingRoute =
  (feature: string) =>
  (error: unknown): never => {
    if (!(error instanceof LedgerError && error.status === 404)) throw error;
    throw new LedgerError(404, error.code, `this ledger is too old for ${feature}, or the URL is wrong`);
  };
