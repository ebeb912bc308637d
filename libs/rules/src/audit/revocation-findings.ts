import { CLOCK_SKEW_MS, cut, MAX_ENVELOPE_AGE_MS } from '#hacp';
import type { Position } from '../entry.js';
import type { Cutoff } from '../feed-item.js';
import { applies, inForceFrom, knownFrom } from '../status.js';
import { finding, type Finding } from './finding.js';
import { allowed, type Action } from './record.js';

/** How long a receiver may take to learn of a cutoff, unless an auditor says otherwise. */
export const defaultGraceMs = (freshnessWindowSeconds: number): number =>
  freshnessWindowSeconds * 1000 + CLOCK_SKEW_MS;

/** Whether a cutoff can change what `revocationFindings` says of an ALLOW. For most ALLOWs that precede it, it cannot. */
export const mayBearOn = (cutoff: Cutoff, allow: { time: number; recorded: number }): boolean =>
  cutoff.cause === 'key-compromise' ||
  allow.time >= inForceFrom(cutoff) ||
  allow.recorded > knownFrom(cutoff);

/** Whether one revocation leaves a later one nothing to change, in any chain that both bind. */
export const outweighs = (earlier: Cutoff, later: Cutoff): boolean =>
  earlier.index < later.index &&
  inForceFrom(earlier) <= inForceFrom(later) &&
  knownFrom(earlier) <= knownFrom(later);

/** Compares an ALLOW with its chain's cutoffs. It is a violation only if one could be known for longer than the grace. */
export function revocationFindings(action: Action, cutoffs: readonly Cutoff[], graceMs: number): Finding[] {
  const byKnown = cutoffs.toSorted((a, b) => knownFrom(a) - knownFrom(b));
  const [first] = byKnown;
  if (!first) return [];
  const about = (code: Finding['code'], cutoff: Cutoff, how: string) =>
    finding(code, action, namesIn(cutoff), `${allowed(action)}${how} ${describe(cutoff)}.`);

  if (action.time > knownFrom(first) + graceMs) {
    return [
      about(
        'ALLOW_AFTER_REVOCATION',
        first,
        `, ${Math.round((action.time - knownFrom(first)) / 1000)} s after it could have known that`,
      ),
    ];
  }
  const findings: Finding[] = [];
  const inForce = byKnown.find((cutoff) => applies(cutoff, { at: action.time }));
  if (inForce)
    findings.push(about('ALLOW_BEFORE_REVOCATION_KNOWN', inForce, ', and may not yet have learned that'));
  if (Date.parse(action.recordedAt) > knownFrom(first) + graceMs) {
    findings.push(
      about(
        'RECORDED_AFTER_REVOCATION',
        first,
        `. Only its own word dates it: it reached the ledger at ${action.recordedAt}, well after`,
      ),
    );
  }
  const stolen = byKnown.find(
    (cutoff) => cutoff.cause === 'key-compromise' && !applies(cutoff, { at: action.time }),
  );
  if (stolen) findings.push(about('KEY_COMPROMISED_LATER', stolen, '. Later,'));
  return findings;
}

/** The first cutoff that stood in the log, and was in force, when a reservation was granted. */
export const cutoffBefore = (
  { index, recordedAt }: Position,
  cutoffs: readonly Cutoff[],
): Cutoff | undefined =>
  cutoffs.find((cutoff) => cutoff.index < index && applies(cutoff, { now: Date.parse(recordedAt) }));

/** The same as `revocationFindings` for a reserved ALLOW, which stands where its reservation does in the log, with no grace. */
export function reservedRevocationFindings(
  action: Action,
  reservation: Position,
  cutoffs: readonly Cutoff[],
  graceMs: number,
): Finding[] {
  const about = (code: Finding['code'], cutoff: Cutoff, how: string) => [
    finding(
      code,
      action,
      namesIn(cutoff),
      `${allowed(action)}, reserved in entry ${reservation.index}${how} ${describe(cutoff)}.`,
    ),
  ];
  const earlier = cutoffBefore(reservation, cutoffs);
  if (earlier) return about('ALLOW_AFTER_REVOCATION', earlier, ', after');
  const at = Date.parse(reservation.recordedAt);
  // A reservation is made for an action that is about to run. It cannot be kept, to outlast a revocation.
  if (action.time > at + MAX_ENVELOPE_AGE_MS + CLOCK_SKEW_MS)
    return revocationFindings(action, cutoffs, graceMs);
  const stolen = cutoffs.filter(({ cause }) => cause === 'key-compromise');
  const backdated = stolen.find((cutoff) => inForceFrom(cutoff) < at);
  if (backdated) return about('ALLOW_BEFORE_REVOCATION_KNOWN', backdated, ', and could not yet know that');
  return stolen[0] ? about('KEY_COMPROMISED_LATER', stolen[0], '. Later,') : [];
}

function namesIn(cutoff: Cutoff): string[] {
  const names =
    cutoff.cause === 'revocation'
      ? [cutoff.id, cutoff.objectRef]
      : [cutoff.cause === 'key-compromise' ? cutoff.verificationMethod : cutoff.party];
  return names.filter((name) => name !== WITHHELD);
}

/** Stands for the names in a cutoff whose body the reader may not see. */
export const WITHHELD = '(withheld)';

function describe(cutoff: Cutoff): string {
  const when = `with effect from ${cut(cutoff.effectiveAt)} (entry ${cutoff.index}, recorded at ${cutoff.recordedAt})`;
  if (cutoff.cause === 'key-compromise')
    return `the key ${cut(cutoff.verificationMethod)} was marked compromised ${when}`;
  return cutoff.cause === 'revocation'
    ? `${cut(cutoff.objectRef)} was revoked by ${cut(cutoff.issuer)} ${when}`
    : `the party ${cut(cutoff.party)} was revoked ${when}`;
}
