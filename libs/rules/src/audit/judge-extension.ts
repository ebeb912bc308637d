import type { ActionEnvelope } from '#hacp';
import type { ActionHistory, OutcomeEntry, ReservationEntry } from './action-history.js';
import { claimOfReservation, type Claim } from './budget-findings.js';
import type { Finding } from './finding.js';
import type { ChainStanding } from './judge-action.js';
import { outcomeFindings } from './outcome-findings.js';
import type { AuditFacts } from './record.js';
import { reservationFindings } from './reservation-findings.js';

/** The findings about a reservation or an outcome that need no other action, and the claim by which totals judge it. */
export function judgeExtension(
  entry: ReservationEntry | OutcomeEntry,
  { envelope, history }: { envelope: ActionEnvelope; history: ActionHistory },
  chain: ChainStanding,
  facts: AuditFacts,
): { findings: Finding[]; claim?: Claim } {
  if (entry.kind === 'outcome')
    return { findings: outcomeFindings(entry, envelope, history.handlingBy(entry.record.verifier), facts) };
  return {
    findings: reservationFindings(entry, envelope, history, chain, facts),
    claim: claimOfReservation(entry, envelope, chain.under),
  };
}
