import type { Rationale } from './agent-message.js';
import { normalizeAnswer } from './answer.js';
import { demandFault, type Codec } from './demands.js';
import { outcomeName } from './entry-of.js';
import { HcpError } from './error.js';
import type { Questions } from './questions.js';
import type { ClientMessage, ResultMessage, SystemOutcome } from './response.js';

/** What became of a question. Only `accepted` is consent. */
export type Resolution<Answer = unknown> =
  | { kind: 'accepted'; refId: string; rationale: Rationale; value: Answer }
  /** The person answered the question `refId` in their own words. `resolves` lists any others that this closed. */
  | { kind: 'rejected'; refId: string; rationale: Rationale; text: string; resolves: string[] }
  /** The person typed unasked. `refId` is the text's own, and `resolves` lists the questions that it closed. */
  | { kind: 'text'; refId: string; rationale: Rationale; text: string; resolves: string[] }
  /** The question ended with no word from the person. */
  | { kind: 'unanswered'; refId: string; outcome: SystemOutcome | `ERROR_${number}`; message: string };

interface AgentState {
  questions: Questions;
  codecs: ReadonlyMap<string, Codec>;
  strict: boolean;
}

/** Decides what a response means, and changes nothing. */
export function resolutionOf(response: ClientMessage, { questions, codecs, strict }: AgentState): Resolution {
  if ('error' in response) {
    const { id: refId, error } = response;
    const [outcome, closure] = [outcomeName(error.code), questions.closed.get(refId)];
    const isExpected = closure
      ? closure === 'cancelled' && outcome === 'CANCELLED'
      : questions.open.has(refId) || !strict;
    if (!isExpected) throw questions.notOpen(refId);
    return { kind: 'unanswered', refId, outcome, message: error.message ?? '' };
  }
  const { usedProposal, value, context } = response.result;
  const { refId, rationale } = context;
  if (questions.closed.has(refId)) throw questions.notOpen(refId);
  const question = questions.open.get(refId);
  if (!usedProposal) {
    const resolves = closedByText(response, questions);
    return { kind: question ? 'rejected' : 'text', refId, rationale, text: value as string, resolves };
  }
  if (!question) {
    if (strict) throw questions.notOpen(refId);
    return { kind: 'accepted', refId, rationale, value };
  }
  const fault = demandFault(question.shape, value, {
    codecs,
    isOffer: question.kind === 'offer',
  });
  if (fault) throw new HcpError('INVALID_ANSWER', fault.reason, ['value', ...fault.path]);
  return { kind: 'accepted', refId, rationale, value: normalizeAnswer(question.shape, value) };
}

/** The open questions that text closes, apart from the one whose refId it carries. */
function closedByText({ id, result: { context } }: ResultMessage, { open }: Questions): string[] {
  const blocking = () =>
    [...open.values()].filter(({ atom }) => atom.mode === 'BLOCKING').map(({ refId }) => refId);
  const listed = context.resolves ?? (open.has(context.refId) ? [] : blocking());
  return [...new Set([...listed, id])].filter((refId) => refId !== context.refId && open.has(refId));
}

/** What a model is told in reply to `HCP_Request` or `HCP_Offer`. */
export type ToolResult =
  | { usedProposal: boolean; value: unknown; context: { refId: string; rationale: Rationale } }
  | { outcome: string; message: string }
  | { error: string };

/**
 * The tool result for a resolution, or for the error that a call or its answer met.
 *
 * @example
 * toolResult(agent.resolve(response)); // { usedProposal: true, value: 600, context: { refId, rationale } }
 */
export function toolResult(resolution: Resolution | Error): ToolResult {
  if (!('kind' in resolution)) return { error: resolution.message };
  if (resolution.kind === 'unanswered') return { outcome: resolution.outcome, message: resolution.message };
  const context = { refId: resolution.refId, rationale: resolution.rationale };
  return resolution.kind === 'accepted'
    ? { usedProposal: true, value: resolution.value, context }
    : { usedProposal: false, value: resolution.text, context };
}
