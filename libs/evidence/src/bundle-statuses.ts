import { toBase64 } from '#bytes';
import { quote, Refusal } from '#hacp';
import { chainDigestOf, cutoffsOf, isWhole, judge } from '#rules';
import type { TreeHead } from '#tlog';
import { KIND_OF_CAUSE, type BundleFacts } from './bundle-facts.js';
import type { StatusStatement } from './status-statement.js';

/** Checks that each Decision's and Mandate's signed status agrees with the entries, so that neither can omit a revocation. */
export function checkStatuses(facts: BundleFacts, tree: TreeHead, asOf: number): void {
  for (const id of facts.links.keys()) {
    const statement = facts.statuses.get(id);
    const at = Date.parse(statement?.at ?? '');
    if (!statement || !(at >= asOf) || statement.size !== tree.size || statement.root !== toBase64(tree.root))
      throw new Refusal('STATUS_MISSING', `${quote(id)} has no status at the bundle's checkpoint and time`);
    // A closed chain may have lost its revocation already, and nothing under it is judged.
    if (facts.closerOf(id) === undefined && !agreesWithEntries(facts, statement, at))
      throw new Refusal(
        'STATUS_CONTRADICTED',
        `the signed status of ${quote(id)} does not match the entries`,
      );
  }
}

function agreesWithEntries(facts: BundleFacts, statement: StatusStatement, at: number): boolean {
  const { objectRef, status, revocation, cutoffs = [], chainDigest } = statement;
  const chain = facts.chain(objectRef);
  const { cutoffsAt } = facts;
  const seen = judge(chain, cutoffsAt, { at });
  if (seen.status === 'REVOKED' && status !== 'REVOKED') return false;
  if (!revocation && (seen.cutoff || status === 'REVOKED' || cutoffs.length > 0)) return false;

  const binding = new Set(cutoffsOf(chain, cutoffsAt).map(({ index }) => index));
  for (const { index, cause, recordedAt } of revocation ? [revocation, ...cutoffs] : []) {
    const withheld = facts.withheld.get(index);
    // Where part of the chain is withheld, the verifier cannot tell whether a revoker had the authority.
    const fits = withheld
      ? withheld.kind === KIND_OF_CAUSE[cause] && withheld.recordedAt === recordedAt
      : binding.has(index) || (!isWhole(chain) && facts.withholdsLinks && facts.causes.get(index) === cause);
    if (!fits) return false;
  }
  if (!isWhole(chain)) return status !== 'NOT_REVOKED' || facts.withholdsLinks;
  const restsOnWithheld = revocation !== undefined && facts.withheld.has(revocation.index);
  return chainDigest === chainDigestOf(chain) && (restsOnWithheld || status === seen.status);
}
