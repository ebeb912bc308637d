import { AuthorizationResponseError, ResponseBodyError } from 'openid-client';
import { LedgerError } from '#client';
import { cut, Refusal } from '#hacp';

export const signInFailed = (why: string): Refusal => new Refusal('SIGN_IN_FAILED', why);

/** It is transient, so that a stream which needs a new token waits for the provider as it would for the ledger. */
export const providerUnreachable = (why: string): LedgerError =>
  new LedgerError(0, 'PROVIDER_UNREACHABLE', `the identity provider does not answer: ${why}`);

export const signInEnded = (why: string): Refusal =>
  new Refusal('UNAUTHENTICATED', `the sign-in has ended: ${why}`);

/** Turns what `openid-client` throws into a refusal. The provider's words are cut short, and whoever shows them escapes them. */
export function refusalOf(error: unknown): Refusal {
  if (error instanceof ResponseBodyError || error instanceof AuthorizationResponseError) {
    const words = [error.error, error.error_description].filter(Boolean).join(': ');
    return signInFailed(`the identity provider says ${cut(words)}`);
  }
  const messages: string[] = [];
  for (let each = error; each instanceof Error; each = each.cause) {
    if (each instanceof Refusal) return each;
    if (each.name === 'TimeoutError') return providerUnreachable('no answer in time');
    messages.push(each.message);
  }
  return signInFailed(`the identity provider's answer cannot be used: ${cut(messages.at(-1) ?? '')}`);
}

/** RFC 6749, section 5.2: the refresh token has expired or been revoked. */
export const isInvalidGrant = (error: unknown): boolean =>
  error instanceof ResponseBodyError && error.error === 'invalid_grant';
