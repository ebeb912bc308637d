import { Refusal } from '#hacp';

/** For something that the ledger really signed, in a form that this release does not know. It does not mean that the evidence is false. */
export const formatTooNew = (what: string): Refusal =>
  new Refusal(
    'FORMAT_TOO_NEW',
    `the ledger has signed ${what}, which this release does not know: upgrade hacp-ledger, and try again`,
  );
