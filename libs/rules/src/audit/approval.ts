import { digestOf, sameJson } from '#hacp';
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
 * makes it unclear what was answered, though the same one under a new JSON-RPC id does not. Another answer, an expiry or
 * a cancellation has settled it.
 */
export const preempts = (other: LogEntry, confirmation: LogEntry): boolean =>
  messageOf(other).role === 'question'
    ? !sameJson({ ...other.payload, id: null }, { ...confirmation.payload, id: null })
    : !isApproval(other);

/** Names one refId of one session. */
export const topicOf = (session?: string, refId?: string): string => JSON.stringify([session, refId]);

/** A confirmation's place in the log. `topic` is from `Approvals.ask`. */
export interface Asked extends Pick<LinkedEvidence, 'index' | 'preemptedAt'> {
  topic: string;
}

/** The index of the approval, or why there is none. Neither is given if a cited entry that is not disclosed could be it. */
export interface ApprovalSearch {
  approval?: number;
  fault?: string;
}

/** A refId may be as long as its entry. */
const shortTopicOf = (session?: string, refId?: string): string => digestOf(topicOf(session, refId));

/** Where the answers that one Decision cites lie in the log. Give it the entries in log order. It keeps none of their content. */
export class Approvals {
  private readonly undisclosed: number[] = [];
  private readonly approvals = new Groups<string, number>();
  /** For the topic of each confirmation, the first answer after it that is no approval. */
  private readonly others = new Map<string, number | undefined>();

  ask({ index, session, preemptedAt }: LinkedEvidence, confirmation: LogEntry): Asked {
    const topic = shortTopicOf(session, messageOf(confirmation).refIds[0]);
    if (!this.others.has(topic)) this.others.set(topic, undefined);
    return { index, preemptedAt, topic };
  }

  add({ index, session, entry }: LinkedEvidence): void {
    if (!entry) return void this.undisclosed.push(index);
    const { role, refIds } = messageOf(entry);
    for (const topic of role === 'question' ? [] : refIds.map((refId) => shortTopicOf(session, refId))) {
      if (isApproval(entry)) this.approvals.add(topic, index);
      else if (this.others.has(topic)) this.others.set(topic, this.others.get(topic) ?? index);
    }
  }

  get areAllDisclosed(): boolean {
    return this.undisclosed.length === 0;
  }

  /**
   * Looks for a confirmation's approval. Order is the log's: timestamps are the submitter's word, and would let terms be
   * written after the answer. A fault quotes nothing from any entry.
   */
  of({ index, topic, preemptedAt = Infinity }: Asked): ApprovalSearch {
    const isInTime = (other: number) => other > index && other < preemptedAt;
    const approvals = this.approvals.of(topic);
    const approval = approvals.find(isInTime);
    if (approval !== undefined) return { approval };
    if (this.undisclosed.some(isInTime)) return {};

    const [[late], answer] = [approvals, this.others.get(topic)];
    if (late !== undefined && late < index) return { fault: `entry ${late} was logged before the question` };
    if (late !== undefined)
      return { fault: `before entry ${late}, entry ${preemptedAt} had settled it or reused its refId` };
    if (answer !== undefined) return { fault: `entry ${answer} is another answer, or is not the person's` };
    return { fault: 'no cited entry that was logged before the Decision answers it' };
  }
}
