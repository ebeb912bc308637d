import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import {
  kindOfRequest,
  type ChangedValue,
  type Proposal,
  type Question,
  type RequestedReview,
} from '#approvals';
import { withoutUndefined } from '#hacp';
import { HcpAgent, toolResult } from '#hcp';
import type { AnyRequest } from './repeats.js';

// What a model is told. `message` holds only our own words and signed limits, and never the person's text.

type Outcome = { message: string } & Record<string, unknown>;

const NO_ANSWER = {
  EXPIRED: 'The person did not answer in time.',
  CANCELLED: 'The request was withdrawn before the person answered.',
  UNRENDERABLE: "The person's device could not show the question, so ask it in a simpler form.",
};
const NOT_CONSENT = 'This is neither consent nor a refusal. Do not act as if they had agreed.';

/** The same JSON as text and as structured content, since clients show a model one or the other. */
export function resultOf(request: AnyRequest, isRepeat = false): CallToolResult {
  const { id, state, url, closedAt, coopSession } = request as Proposal;
  const outcome = state === 'PENDING' ? pending(request) : outcomeOf(request);
  const repeat = isRepeat
    ? ` This call repeats an earlier one, so the person was not asked again. Only if the same need has come up a second time, add "askAgainAfter": "${id}".`
    : '';
  const content = withoutUndefined({
    id,
    state,
    url,
    closedAt,
    coopSession,
    ...outcome,
    message: outcome.message + repeat,
  });
  return { content: [{ type: 'text', text: JSON.stringify(content) }], structuredContent: content };
}

export const failure = (code: string, error: string): CallToolResult => ({
  isError: true,
  content: [{ type: 'text', text: JSON.stringify({ error, code }) }],
});

const pending = ({ id, url, expiresAt }: AnyRequest): Outcome => ({
  outcome: 'PENDING',
  expiresAt,
  message: `The request is pending, which is not consent. The person can answer at ${url} until ${expiresAt}. Give them that link, then call check_request with the id ${id}.`,
});

const unanswered = (state: keyof typeof NO_ANSWER): Outcome => ({
  outcome: state,
  message: `${NO_ANSWER[state]} ${NOT_CONSENT}`,
});

const ERASED: Outcome = {
  outcome: 'ERASED',
  message: "The person's answer has been erased, and cannot be read. Do not act as if they had agreed.",
};

const REVOKED: Outcome = {
  state: 'REVOKED',
  message: 'The person signed, but that authority has since been revoked. Do not act on it.',
};

function outcomeOf(request: AnyRequest): Outcome {
  const kind = kindOfRequest(request.id);
  if (kind === 'review') return ofReview(request as RequestedReview);
  return kind === 'proposal' ? ofProposal(request as Proposal) : ofQuestion(request as Question);
}

function ofReview({ state, review }: RequestedReview): Outcome {
  if (state === 'EXPIRED' || state === 'CANCELLED') return unanswered(state);
  if (state === 'REFUSED')
    return {
      review,
      message: 'The person refused this action. Do not try it again, in this or another form.',
    };
  if (!review) return ERASED;
  const message =
    Date.parse(review.notAfter) > Date.now()
      ? `The person approved this one action. If it has not run yet, repeat exactly the call that was held for review, before ${review.notAfter}.`
      : `The person's approval ran out at ${review.notAfter}, so it allows nothing now.`;
  return { review, message };
}

function ofQuestion({ state, response }: Question): Outcome {
  if (state === 'DELIVERED')
    return { outcome: state, message: "It was put in the person's inbox, and needs no answer." };
  if (state !== 'ANSWERED' && state !== 'PENDING') return unanswered(state);
  if (!response) return ERASED;
  // The service has checked the answer against the question, which `check_request` does not have.
  const resolution = new HcpAgent({ strict: false }).resolve(response);
  const message =
    resolution.kind === 'accepted'
      ? 'The person answered with `value`.'
      : 'The person did not accept. `value` is what they wrote instead: follow it.';
  return { ...toolResult(resolution), message };
}

function ofProposal({ state, decision, mandate, changes, correction, revoked }: Proposal): Outcome {
  if (state === 'EXPIRED' || state === 'CANCELLED') return unanswered(state);
  if (state === 'REJECTED') {
    const advice = correction ? ' `correction` is what they wrote: follow it.' : '';
    return {
      correction,
      message: `The person rejected the proposal, so you have no authority. Do not propose the same again.${advice}`,
    };
  }
  if (revoked) return REVOKED;
  if (!mandate) return ERASED;
  const until =
    Date.parse(mandate.notAfter) > Date.now()
      ? `Act only within \`mandate\`, and before ${mandate.notAfter}.`
      : `The authority ended at ${mandate.notAfter}, so do not act on it.`;
  return { changes, decision, mandate, message: `${signed(changes)} ${until}` };
}

/** There is no list of changes after an erasure. */
function signed(changes?: ChangedValue[]): string {
  if (changes?.length === 0) return 'The person signed the terms as proposed.';
  const replaced =
    'The signed terms replace your request. Do not use the values that you proposed, and do not ask for them again.';
  if (!changes) return `The person signed, perhaps after changing the terms. ${replaced}`;
  const inWords = ({ path, from, to }: ChangedValue) =>
    `${path} is ${JSON.stringify(to)}${from === undefined ? ', which they added' : `, not ${JSON.stringify(from)}`}`;
  return `The person changed the terms before signing: ${changes.map(inWords).join('; ')}. ${replaced}`;
}
