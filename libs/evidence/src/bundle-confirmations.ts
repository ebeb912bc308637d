import { ConfirmedDecision, isOwnRoot, type ConfirmationTie } from '#audit';
import { decisionIdOf, groupBy, linkedEvidenceOf, type Finding, type LinkEntry } from '#rules';
import type { BundleCoop } from './bundle-coop.js';

/** A Decision that is tied to a confirmation, with what else the bundle shows of that. */
export interface Confirmed extends ConfirmationTie {
  /** The Decision's root Mandates that the bundle holds. One that is not within the terms is a violation. */
  rootMandates: { id: string; index: number; withinTerms: boolean }[];
  /** Up to 10 other Decisions in the bundle that are tied to the same confirmation. Revoking one leaves the others. */
  sharedWith: string[];
}

const MAX_SHARED = 10;

/** Compares each of a bundle's Decisions, and its root Mandates, with the confirmations that it cites. */
export function auditConfirmations(
  links: Iterable<LinkEntry>,
  coop: BundleCoop,
): { findings: Finding[]; confirmations: Confirmed[] } {
  const findings: Finding[] = [];
  const ties: Omit<Confirmed, 'sharedWith'>[] = [];
  const all = [...links];
  const under = groupBy(all, decisionIdOf);
  for (const link of all) {
    if (link.kind !== 'decision' || link.entry.kind !== 'decision') continue;
    const { record, index } = link.entry;
    const citesLater = record.evidence.some(({ digest }) => (coop.get(digest)?.index ?? -1) > index);
    const confirmed = new ConfirmedDecision(record, index, citesLater).add(
      linkedEvidenceOf(record, index, coop),
    );
    findings.push(...confirmed.findings());
    if (!confirmed.hasTerms) continue;
    const rootMandates = under.of(link.id).flatMap((root) => {
      if (root.entry.kind !== 'mandate' || !isOwnRoot(root, link)) return [];
      const excess = confirmed.findingAbout(root.entry.record, root.entry.index);
      if (excess) findings.push(excess);
      return [{ id: root.id, index: root.entry.index, withinTerms: !excess }];
    });
    ties.push(...confirmed.ties().map((tie) => ({ ...tie, rootMandates })));
  }
  const sharing = groupBy(ties, ({ confirmationIndex }) => confirmationIndex);
  const confirmations = ties.map((tie) => {
    const some = sharing.of(tie.confirmationIndex).slice(0, MAX_SHARED + 1);
    const others = some.filter((other) => other !== tie).slice(0, MAX_SHARED);
    return { ...tie, sharedWith: others.map(({ decisionId }) => decisionId) };
  });
  return { findings, confirmations };
}
