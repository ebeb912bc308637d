import type { BundleSummary } from '#evidence';
import type { Decision } from '#hacp';
import { groupBy, type CoopRecord } from '#rules';
import type { Dossier } from './dossier.js';

/** One piece of a Decision's evidence. */
export interface Citation {
  evidence: Decision['evidence'][number];
  /** Present if it is a Co-Op entry that was logged before the Decision. */
  index?: number;
  /** Present if that entry was disclosed. */
  record?: CoopRecord;
}

/** Gives everything that a Decision of a bundle cites, so that what cannot be shown is still accounted for. */
export function citationsIn(
  { linkedEvidence }: BundleSummary,
  dossier: Dossier,
): (decision: Decision) => Citation[] {
  const linksOf = groupBy(linkedEvidence, ({ decisionId }) => decisionId);
  return (decision) =>
    decision.evidence.map((evidence) => {
      const index = linksOf.of(decision.id).find(({ digest }) => digest === evidence.digest)?.index;
      return { evidence, index, record: index === undefined ? undefined : dossier.disclosed().get(index) };
    });
}
