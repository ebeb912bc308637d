import { canonicalJson, cut, quote, type Decision } from '#hacp';
import { isRejection, messageOf, type LogEntry } from '#hcp';
import { finding, type Finding } from './finding.js';

/** A Co-Op entry that a Decision names as its evidence, and that the log holds before that Decision. */
export interface LinkedEvidence {
  decisionId: string;
  decisionIndex: number;
  digest: string;
  index: number;
  recordedAt: string;
  /** Present if it was disclosed. */
  entry?: LogEntry;
  session?: string;
  /** The question of its session that has its refId, if that was disclosed too. */
  question?: LogEntry;
  /** For a confirmation: the index of the first disclosed entry that keeps a later answer from approving it. */
  preemptedAt?: number;
}

export type CoopLeaf = Omit<LinkedEvidence, 'decisionId' | 'decisionIndex' | 'digest'>;

export function linkedEvidenceOf(
  decision: Decision,
  decisionIndex: number,
  coop: Pick<ReadonlyMap<string, CoopLeaf>, 'get'>,
): LinkedEvidence[] {
  return [...new Set(decision.evidence.map(({ digest }) => digest))].flatMap((digest) => {
    const leaf = coop.get(digest);
    return leaf && leaf.index < decisionIndex
      ? [{ decisionId: decision.id, decisionIndex, digest, ...leaf }]
      : [];
  });
}

/** The same as `evidenceFindings`, for readers who may not read Co-Op entries: it repeats nothing that they hold. */
export const unquotedEvidenceFindings = (linked: LinkedEvidence): Finding[] => findingsOf(linked, false);

export const evidenceFindings = (linked: LinkedEvidence): Finding[] => findingsOf(linked, true);

function findingsOf(
  { decisionId: id, decisionIndex, digest, index, entry, question }: LinkedEvidence,
  quotes: boolean,
): Finding[] {
  const about = { id, index: decisionIndex };
  const rests = `The Decision ${cut(id)} rests on Co-Op entry ${index}`;
  if (!entry)
    return [
      finding(
        'EVIDENCE_NOT_DISCLOSED',
        about,
        [digest],
        `${rests}, which was recorded before it. Its content is withheld or erased, so the answer is not checked.`,
      ),
    ];
  const message = messageOf(entry);
  if (message.role !== 'text' || !isRejection(entry, question && [question])) return [];
  const words = typeof message.text === 'string' ? message.text : canonicalJson(message.text ?? null);
  return [
    finding(
      'EVIDENCE_WAS_REJECTION',
      about,
      [digest],
      `${rests}, in which the person turned the proposal down${quotes ? ` at ${cut(entry.timestamp)}, saying ${quote(words)}` : ''}.`,
    ),
  ];
}
