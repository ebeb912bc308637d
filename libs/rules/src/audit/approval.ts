import { sameJson } from '#hacp';
import { messageOf, type LogEntry } from '#hcp';
import { APPROVE } from '../confirmation.js';
import type { LinkedEvidence } from './human-evidence.js';

/** Whether an entry is a person's `approve`, whichever question it answers. */
export function isApproval(entry: LogEntry): boolean {
  const message = messageOf(entry);
  return entry.actor === 'User' && message.role === 'acceptance' && message.value === APPROVE;
}

/**
 * Whether an entry with a confirmation's session and refId keeps any later answer from approving it. Another question
 * makes it unclear what was answered. Another answer, an expiry or a cancellation has settled it.
 */
export const preempts = (other: LogEntry, confirmation: LogEntry): boolean =>
  !isApproval(other) && !sameJson(other.payload, confirmation.payload);

/** The approval, or why there is none. Neither is given if a cited entry that is not disclosed could be it. */
export interface ApprovalSearch {
  approval?: LinkedEvidence;
  fault?: string;
}

/**
 * Looks for a confirmation's approval among what a Decision cites. Order is the log's: timestamps are the submitter's
 * word, and would let terms be written after the answer. A fault quotes nothing from any entry.
 */
export function approvalAmong(
  cited: readonly LinkedEvidence[],
  { index, session, entry, preemptedAt = Infinity }: LinkedEvidence & { entry: LogEntry },
): ApprovalSearch {
  const [refId] = messageOf(entry).refIds;
  const isInTime = (other: LinkedEvidence) => other.index > index && other.index < preemptedAt;
  const answers = cited.filter((other) => {
    const message = other.session === session && other.entry && messageOf(other.entry);
    return refId !== undefined && message && message.role !== 'question' && message.refIds.includes(refId);
  });
  const approvals = answers.filter((other) => other.entry && isApproval(other.entry));
  const approval = approvals.find(isInTime);
  if (approval) return { approval };
  if (cited.some((other) => !other.entry && isInTime(other))) return {};

  const [[late], [answer]] = [approvals, answers];
  if (late && late.index < index) return { fault: `entry ${late.index} was logged before the question` };
  if (late)
    return { fault: `before entry ${late.index}, entry ${preemptedAt} had settled it or reused its refId` };
  if (answer) return { fault: `entry ${answer.index} is another answer, or is not the person's` };
  return { fault: 'no cited entry that was logged before the Decision answers it' };
}
