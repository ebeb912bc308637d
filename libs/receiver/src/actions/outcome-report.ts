import { MoneyValue, OutcomeResult, type ActionEnvelope } from '#hacp';
import { isFinalAmountValid } from '#rules';
import type { OutcomeReport, Performed } from '../call.js';

/** Why a final amount cannot be reported, if it cannot. `envelope` is JSON text. */
export function amountFault({ outcome, amount }: OutcomeReport, envelope: string): string | undefined {
  if (amount === undefined) return undefined;
  if (outcome !== 'SUCCEEDED') return 'a final amount goes only with SUCCEEDED';
  if (!MoneyValue.safeParse(amount).success)
    return 'a final amount is { currency, value }, in plain decimal digits';
  return isFinalAmountValid(JSON.parse(envelope) as ActionEnvelope, { amount })
    ? undefined
    : "a final amount must be in the currency of the envelope's amount, and no higher";
}

/** Calls `perform`, and never throws. Whatever is wrong with its answer is taken in the way that gives nothing back. */
export async function performSafely<Result>(
  perform: () => Performed<Result> | Promise<Performed<Result>>,
  envelope: string,
  onError: (error: unknown) => void,
): Promise<Performed<Result>> {
  try {
    const performed = (await perform()) as Performed<Result> | undefined;
    if (!performed || !OutcomeResult.safeParse(performed.outcome).success)
      throw new TypeError('perform must give { outcome: SUCCEEDED, FAILED or UNKNOWN, amount?, result? }');
    const fault = amountFault(performed, envelope);
    if (!fault) return performed;
    // FAILED with an amount may mean that part of it was charged.
    const outcome = performed.outcome === 'FAILED' ? 'UNKNOWN' : performed.outcome;
    onError(
      new TypeError(`the amount that perform gave is ignored, and the outcome is ${outcome}: ${fault}`),
    );
    return { outcome, result: performed.result };
  } catch (error) {
    onError(error);
    return { outcome: 'UNKNOWN' };
  }
}

/** A result as it is kept for retries, if it can be. */
export function keptFormOf(
  result: unknown,
  maxBytes: number,
  onError: (error: unknown) => void,
): string | undefined {
  try {
    const json = JSON.stringify(result) as string | undefined;
    if (json === undefined || Buffer.byteLength(json) <= maxBytes) return json;
    throw new RangeError(`it is over maxResultBytes (${maxBytes})`);
  } catch (cause) {
    onError(new Error(`a result is not kept for retries: ${(cause as Error).message}`, { cause }));
    return undefined;
  }
}
