import { cut, type ActionEnvelope } from '#hacp';
import { amountOf, describeMoney, moneyOf } from '../action-summary.js';
import { isFinalAmountValid } from '../budget.js';
import type { Handling, OutcomeEntry } from './action-history.js';
import { finding, type Finding, type FindingCode } from './finding.js';
import { mayBeForged, type AuditFacts } from './record.js';

/** The findings about an outcome. Anyone can sign one, so it matters only if its verifier reserved or allowed the action. */
export function outcomeFindings(
  entry: OutcomeEntry,
  envelope: ActionEnvelope,
  handling: Handling | undefined,
  facts: AuditFacts,
): Finding[] {
  if (!handling?.reservation && !handling?.allows.length) return [];
  const { record, index } = entry;
  const { settlement } = handling;
  const findings: Finding[] = [];
  /** `others` are further outcomes on which the finding rests. One that may be forged accuses nobody. */
  const report = (code: FindingCode, what: string, ...others: OutcomeEntry[]) => {
    const found = finding(
      code,
      { id: record.id, index },
      [envelope.id, envelope.mandateRef],
      `${cut(record.verifier)} reports (outcome ${cut(record.id)}) that the action ${cut(envelope.id)} ${what}.`,
    );
    const isInDoubt = [entry, ...others].some((each) => mayBeForged(each, facts));
    findings.push(isInDoubt ? { ...found, severity: 'notice' } : found);
  };
  if (mayBeForged(entry, facts))
    report(
      'OUTCOME_IN_DOUBT',
      `ended as ${record.result}, with the compromised key ${cut(record.proof.verificationMethod)}. It may be forged, and totals and charges go by it all the same`,
    );
  if (record.result !== 'FAILED' && !isFinalAmountValid(envelope, record)) {
    const [final, signed] = [moneyOf(record.amount), amountOf(envelope)].map((money) =>
      money ? describeMoney(money) : 'no amount',
    );
    report('OUTCOME_OVER_AMOUNT', `cost ${final}, and the agent signed for ${signed}`);
  }
  if (record.result === 'UNKNOWN' && !settlement)
    report('OUTCOME_UNKNOWN', 'may or may not have had an effect. It counts in full until it is settled');
  if (record.result === 'SUCCEEDED' && settlement && costsMore(record, settlement.record, envelope))
    report(
      'OUTCOMES_CONFLICT',
      `succeeded, and took more than its earlier outcome (entry ${settlement.index}) says. Totals go by the earlier one`,
      settlement,
    );
  return findings;
}

function costsMore(
  later: OutcomeEntry['record'],
  first: OutcomeEntry['record'],
  envelope: ActionEnvelope,
): boolean {
  const costOf = ({ amount }: OutcomeEntry['record']) => (moneyOf(amount) ?? amountOf(envelope))?.value ?? 0n;
  return first.result === 'FAILED' || costOf(later) > costOf(first);
}
