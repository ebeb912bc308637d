import { sameJson } from '#hacp';
import { messageOf, type LogEntry } from '#hcp';
import { APPROVE } from '../confirmation.js';
import { Groups } from '../group.js';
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
  messageOf(other).role === 'question' ? !sameJson(other.payload, confirmation.payload) : !isApproval(other);

/** Names one refId of one session. */
export const topicOf = (session?: string, refId?: string): string => JSON.stringify([session, refId]);

/** The entries that answer something, by topic. */
export function answersAmong(cited: readonly LinkedEvidence[]): Groups<string, LinkedEvidence> {
  const answers = new Groups<string, LinkedEvidence>();
  for (const link of cited) {
    const message = link.entry && messageOf(link.entry);
    if (message && message.role !== 'question')
      for (const refId of message.refIds) answers.add(topicOf(link.session, refId), link);
  }
  return answers;
}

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
  answersByTopic: Groups<string, LinkedEvidence>,
  { index, session, entry, preemptedAt = Infinity }: LinkedEvidence & { entry: LogEntry },
): ApprovalSearch {
  const [refId] = messageOf(entry).refIds;
  const isInTime = (other: LinkedEvidence) => other.index > index && other.index < preemptedAt;
  const answers = refId === undefined ? [] : answersByTopic.of(topicOf(session, refId));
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
