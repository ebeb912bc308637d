import { fromBase64Url, toBase64Url, utf8 } from '#bytes';
import { checkStapledStatus, WatchedChain, type RevocationMirror } from '#client';
import type { StatusStatement, Trust } from '#evidence';
import {
  hasCode,
  isOutage,
  parseJson,
  Refusal,
  type Authority,
  type Mandate,
  type RevocationResolver,
} from '#hacp';

/** The request header that carries a stapled status statement. */
export const STATUS_HEADER = 'HACP-Status';

/**
 * The value of that header: the statement's JSON, as base64url.
 *
 * @example
 * headers[STATUS_HEADER] = staple(await ledger.status(mandate.id));
 */
export const staple = (statement: StatusStatement): string => toBase64Url(utf8(JSON.stringify(statement)));

export const byMirror = (mirror: RevocationMirror): RevocationResolver =>
  wholeChain((authority, at) => mirror.check(authority, at).status);

/**
 * Like `byMirror`, but it prepares each chain for the mirror once, which saves hashing its records for every action. The
 * mirror is still asked each time. It is only for chains from a `LedgerResolver`, where a Mandate's ancestors never change.
 */
export function byMirrorOfLoggedChains(mirror: RevocationMirror): RevocationResolver {
  const prepared = new WeakMap<Mandate, { envelopeKeyId: string; watched: WatchedChain }>();
  return wholeChain((authority, at) => {
    const leaf = authority.mandates.at(-1) as Mandate;
    const envelopeKeyId = authority.envelope.proof.verificationMethod;
    let entry = prepared.get(leaf);
    if (entry?.envelopeKeyId !== envelopeKeyId)
      prepared.set(leaf, (entry = { envelopeKeyId, watched: new WatchedChain(authority) }));
    return mirror.check(entry.watched, at).status;
  });
}

export const byStaple = (header: string | null, trust: Trust, maxAgeMs: number): RevocationResolver =>
  wholeChain(async (authority) => {
    try {
      return (
        await checkStapledStatus(parseJson(fromBase64Url(header ?? '') ?? ''), authority, {
          ...trust,
          maxAgeMs,
        })
      ).status;
    } catch (cause) {
      // This receiver is out of date, has a slow clock, or cannot tell which key is the ledger's. That is not the agent's
      // fault, so it is no DENY.
      if (isOutage(cause) || hasCode(cause, 'FORMAT_TOO_NEW', 'STATUS_FROM_FUTURE', 'ROTATION_FORKED'))
        throw cause;
      throw new Refusal('STATUS_PROOF_INVALID', `${STATUS_HEADER} is missing, or does not hold`, { cause });
    }
  });

/** A status covers the whole chain, so it is asked for once, at the last Mandate. */
const wholeChain = (
  statusOf: (authority: Authority, at: Date) => string | Promise<string>,
): RevocationResolver => ({
  isRevoked: async (objectRef, at, authority) =>
    objectRef === authority.envelope.mandateRef && (await statusOf(authority, at)) !== 'NOT_REVOKED',
});
