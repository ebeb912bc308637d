import { Refusal, type Decision, type Mandate } from '#hacp';
import { chainAmong, chainDigestOf, isWhole, type Chain } from '#rules';
import { MAX_CLOCK_LEAD_MS, validUntil } from './freshness-statement.js';
import { openStatement, type Trust } from './statement.js';
import { StatusStatement } from './status-statement.js';

/** A chain as a receiver holds it. */
export interface HeldChain {
  decision: Decision;
  /** Root first. */
  mandates: readonly Mandate[];
}

export interface StapleOptions extends Trust {
  /** The receiver's own limit, which applies beside the statement's `expiresAt`. */
  maxAgeMs: number;
  now?: number;
}

/** The chain that ends with the last Mandate held. */
export const chainOfHeld = ({ decision, mandates }: HeldChain): Chain =>
  chainAmong((mandates.at(-1) ?? decision).id, [decision, ...mandates]);

/**
 * Checks a status statement that someone else fetched. It returns only a statement that is the ledger's, is about
 * exactly this chain, and holds now. Act only if its `status` is `NOT_REVOKED`.
 *
 * @example
 * const { status } = await checkStapledStatus(json, { decision, mandates }, { ...trustIn(key), maxAgeMs: 10_000 });
 */
export async function checkStapledStatus(
  value: unknown,
  held: HeldChain,
  options: StapleOptions,
): Promise<StatusStatement> {
  const statement = await openStatement(StatusStatement, value, options, { current: true });
  const { now = Date.now(), maxAgeMs } = options;
  if (statement.at !== undefined)
    throw new Refusal('STATUS_HISTORICAL', 'the statement is about history, not the present');
  if (Date.parse(statement.asOf) > now + MAX_CLOCK_LEAD_MS)
    throw new Refusal(
      'STATUS_FROM_FUTURE',
      `the statement is dated ${statement.asOf}, and this machine's clock says ${new Date(now).toISOString()}: one of the clocks is wrong`,
    );
  if (!(now < validUntil(statement, maxAgeMs)))
    throw new Refusal(
      'STATUS_EXPIRED',
      `the statement of ${statement.asOf} is too old by this machine's clock, which says ${new Date(now).toISOString()}`,
    );
  assertAbout(statement, held);
  return statement;
}

/** `NOT_REVOKED` counts only for the very bytes that the ledger holds under these ids. */
export function assertAbout({ objectRef, status, chainDigest }: StatusStatement, held: HeldChain): void {
  const chain = chainOfHeld(held);
  const isSame = status !== 'NOT_REVOKED' || (isWhole(chain) && chainDigest === chainDigestOf(chain));
  if (objectRef !== (held.mandates.at(-1) ?? held.decision).id || !isSame) {
    throw new Refusal('STATUS_OF_ANOTHER_CHAIN', 'the statement is about another chain than the one held');
  }
}
