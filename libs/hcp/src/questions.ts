import type { ParsedQuestion } from './agent-message.js';
import { HcpError, quoted } from './error.js';

/** How many closed refIds are remembered, to know a late answer from free text. */
const CLOSED_REMEMBERED = 10_000;

type Closure = 'resolved' | 'cancelled' | 'forgotten';

/** One agent's open questions, and how the latest ones closed. Both are by refId, oldest first. */
export class Questions {
  readonly open = new Map<string, ParsedQuestion>();
  readonly closed = new Map<string, Closure>();

  admit(question: ParsedQuestion): void {
    const { refId } = question;
    // A response names only the refId, so a late answer to one question would count for another with the same refId.
    if (this.open.has(refId) || this.closed.has(refId))
      throw new HcpError('REF_ID_IN_USE', `${quoted(refId)} is the refId of an earlier question`);
    if (question.kind !== 'notification') this.open.set(refId, question);
  }

  close(refId: string, closure: Closure): void {
    this.open.delete(refId);
    this.closed.set(refId, closure);
    if (this.closed.size <= CLOSED_REMEMBERED) return;
    const [oldest = ''] = this.closed.keys();
    this.closed.delete(oldest);
  }

  notOpen(refId: string): HcpError {
    const closure = this.closed.get(refId);
    const reason = closure ? `has been ${closure} already` : 'is not the refId of any question';
    return new HcpError('QUESTION_NOT_OPEN', `${quoted(refId)} ${reason}`);
  }
}
