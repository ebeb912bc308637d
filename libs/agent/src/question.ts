import { APPROVAL_LIMITS, refusing, type Question, type QuestionRequest, type SendOptions } from '#approvals';
import { digestOf, Refusal } from '#hacp';
import { HcpAgent, type AnswerOf, type AskOptions, type Shape } from '#hcp';

export interface QuestionOptions extends AskOptions {
  /** The agent's name for the conversation. Unless given, each question has one of its own. */
  session?: string;
  /** A day unless given. */
  expiresInSeconds?: number;
}

/** What became of a question. Only `ANSWERED` has a value. `REJECTED` means that the person answered in their own words. */
export type AnswerOutcome<Value> =
  | { state: 'ANSWERED'; id: string; value: Value }
  | { state: 'REJECTED'; id: string; text: string }
  | { state: 'UNRENDERABLE' | 'EXPIRED' | 'CANCELLED'; id: string };

export function questionFor(
  person: string,
  shape: Shape,
  options: QuestionOptions & SendOptions,
): { request: QuestionRequest; refId: string } {
  const { rationale, mode, criticality, vector, idempotencyKey, expiresInSeconds } = options;
  // A repeat under the same key must be the same message, so its names follow from the key.
  const name =
    idempotencyKey === undefined ? crypto.randomUUID() : digestOf(idempotencyKey).slice('sha256:'.length);
  const { refId = name, session = name } = options;
  const atom = { rationale, mode, criticality, vector, refId };
  const message = refusing(() => new HcpAgent({ limits: APPROVAL_LIMITS }).request(shape, atom));
  return { request: { person, session, message, expiresInSeconds }, refId };
}

/** Reads a settled question, and checks its answer against the shape. */
export function answerIn<S extends Shape>(
  { id, state, response, erased }: Question,
  shape: S,
  refId = String(response?.id),
): AnswerOutcome<AnswerOf<S>> {
  if (state === 'UNRENDERABLE' || state === 'EXPIRED' || state === 'CANCELLED') return { state, id };
  if (erased && !response) throw new Refusal('SESSION_ERASED', `the answer to ${id} has been erased`);
  const hcp = new HcpAgent();
  const resolution = refusing(() => hcp.resolve(response, hcp.request(shape, { rationale: '', refId })));
  if (state !== 'ANSWERED' || resolution.kind === 'unanswered')
    throw new Refusal('UNEXPECTED_ANSWER', `the approvals service reports ${id} as ${state}, with no answer`);
  return resolution.kind === 'accepted'
    ? { state, id, value: resolution.value }
    : { state: 'REJECTED', id, text: resolution.text };
}
