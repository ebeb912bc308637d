import { APPROVAL_LIMITS, refusing, type Answer } from '#approvals';
import { tooLarge } from '#api';
import { Refusal } from '#hacp';
import {
  acceptance,
  freeText,
  parseAgentMessage,
  rejection,
  systemError,
  type ClientMessage,
  type ParsedMessage,
  type ParsedQuestion,
} from '#hcp';
import { claimsToConfirm } from '#rules';
import { askerOf, Entries, openContent, titleOf, type StoredRequest, type Transition } from './request.js';

/** Checks an agent's HCP message against the protocol and the limits. */
export function readMessage(message: Record<string, unknown>): ParsedMessage {
  if (Buffer.byteLength(JSON.stringify(message)) > APPROVAL_LIMITS.messageBytes)
    throw tooLarge(APPROVAL_LIMITS.messageBytes);
  if (claimsToConfirm(message))
    throw new Refusal(
      'MALFORMED_MESSAGE',
      "params.hacp is the service's alone: to ask for authority, send a proposal",
    );
  return refusing(() => parseAgentMessage(message, APPROVAL_LIMITS));
}

/** Puts a question or a notification in the inbox. HCP logs no notification. */
export function ask(
  message: Record<string, unknown>,
  { kind, shape, atom: { rationale } }: ParsedQuestion,
  deadline: number,
  now: number,
): Transition {
  const entries = new Entries(0, now);
  if (kind !== 'notification') entries.fromAgent(message);
  return entries.with({
    state: kind === 'notification' ? 'DELIVERED' : 'PENDING',
    expires_at: deadline,
    title: titleOf(shape.label || (typeof rationale === 'string' ? rationale : rationale.thinking)),
    content: { message },
  });
}

/** A notification that leaves the inbox unanswered is in no log, so no erasure would ever reach its text. */
export const FORGOTTEN = { listed: 0, title: null, content: null, repeat_digest: null } as const;

export function answerQuestion(request: StoredRequest, answer: Answer, now: number): Transition {
  const { message } = openContent(request);
  const question = parseAgentMessage(message) as ParsedQuestion;
  const isNotification = question.kind === 'notification';
  if (isNotification && ('dismiss' in answer || 'unrenderable' in answer)) return { set: FORGOTTEN };

  const response = isNotification ? chatAt(answer) : responseTo(message, question, answer);
  const entries = new Entries(request.logged_at, now);
  entries.fromClient(response);
  const state = 'error' in response ? 'UNRENDERABLE' : 'ANSWERED';
  return entries.with({ state, listed: 0, content: { message, response } });
}

function chatAt(answer: Answer): ClientMessage {
  if ('text' in answer) return freeText(answer.text, { resolves: [] });
  throw invalid('a notification takes no value: dismiss it, or send text');
}

function responseTo(message: unknown, question: ParsedQuestion, answer: Answer): ClientMessage {
  if ('text' in answer) return rejection(question, answer.text);
  if ('unrenderable' in answer) return systemError(question.refId, 'UNRENDERABLE');
  if ('dismiss' in answer) throw invalid('only a notification can be dismissed: send a value, or text');
  if (Buffer.byteLength(JSON.stringify(answer.value)) > APPROVAL_LIMITS.answerBytes)
    throw tooLarge(APPROVAL_LIMITS.answerBytes);
  const response = refusing(() => acceptance(question, answer.value));
  // The agent's own check also holds an offer to the values that it made.
  refusing(() => askerOf(message).resolve(response));
  return response;
}

const invalid = (why: string): Refusal => new Refusal('INVALID_ANSWER', why);
