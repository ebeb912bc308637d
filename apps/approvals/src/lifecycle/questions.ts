import { APPROVAL_LIMITS, type Answer } from '#approvals';
import { tooLarge } from '#api';
import { Refusal, sameJson } from '#hacp';
import {
  acceptance,
  freeText,
  HcpError,
  normalizeAnswer,
  parseAgentMessage,
  rejection,
  systemError,
  type ClientMessage,
  type ParsedMessage,
  type ParsedQuestion,
  type Shape,
} from '#hcp';
import { claimsToConfirm } from '#rules';
import { Entries, openContent, titleOf, type StoredRequest, type Transition } from './request.js';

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

  const response = isNotification ? chatAt(answer) : responseTo(question, answer);
  const entries = new Entries(request.logged_at, now);
  entries.fromClient(response);
  const state = 'error' in response ? 'UNRENDERABLE' : 'ANSWERED';
  return entries.with({ state, listed: 0, content: { message, response } });
}

function chatAt(answer: Answer): ClientMessage {
  if ('text' in answer) return freeText(answer.text, { resolves: [] });
  throw invalid('a notification takes no value: dismiss it, or send text');
}

function responseTo(question: ParsedQuestion, answer: Answer): ClientMessage {
  if ('text' in answer) return rejection(question, answer.text);
  if ('unrenderable' in answer) return systemError(question.refId, 'UNRENDERABLE');
  if ('dismiss' in answer) throw invalid('only a notification can be dismissed: send a value, or text');
  const { kind, shape } = question;
  if (Buffer.byteLength(JSON.stringify(answer.value)) > APPROVAL_LIMITS.answerBytes)
    throw tooLarge(APPROVAL_LIMITS.answerBytes);
  const response = refusing(() => acceptance(question, answer.value));
  if (kind === 'offer' && !keepsOffer(shape, normalizeAnswer(shape, answer.value)))
    throw invalid('an offer is accepted as it was made: to ask for something else, send text');
  return response;
}

/** A leaf that offers no value takes any valid one. */
const keepsOffer = (shape: Shape, value: unknown): boolean =>
  shape.type === 'COMPOSITE'
    ? shape.fields.every(({ key, shape: inner }) => keepsOffer(inner, Reflect.get(value as object, key)))
    : shape.value === undefined || sameJson(shape.value, value);

function refusing<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw error instanceof HcpError ? new Refusal(error.code, error.message) : error;
  }
}

const invalid = (why: string): Refusal => new Refusal('INVALID_ANSWER', why);
