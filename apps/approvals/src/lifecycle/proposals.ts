import {
  applyChanges,
  CHANGE,
  changesBetween,
  confirmationMessage,
  readConfirmation,
  type Answer,
  type ApprovalRequest,
  type ChangedValue,
  type ChangeRequest,
  type CheckedSource,
  type Confirmation,
} from '#approvals';
import { Refusal } from '#hacp';
import { acceptance, HcpAgent, parseAgentMessage, rejection, type ParsedQuestion, type Shape } from '#hcp';
import { APPROVE } from '#rules';
import {
  alreadyEnded,
  Entries,
  openContent,
  randomName,
  titleOf,
  type Content,
  type ProposalContent,
  type StoredRequest,
  type Transition,
} from './request.js';

const MAX_CHANGES = 100;

type Shown = Omit<Confirmation, 'refId' | 'termsDigest'>;
type Proposed = Content & { proposal: ProposalContent };

export function propose(shown: Shown, deadline: number, now: number): Transition {
  const entries = new Entries(0, now);
  const content = confirm(entries, shown, { proposed: shown.terms, deadline, timesChanged: 0 });
  return entries.with({
    state: 'PENDING',
    expires_at: expiryOf(shown, deadline),
    title: titleOf(shown.terms.intent.statement || shown.terms.intent.type),
    content,
  });
}

export const isSignedProposal = ({ type, state, unrecorded }: StoredRequest): boolean =>
  type === 'proposal' && (unrecorded !== null || state === 'APPROVED');

/** Logs the approval, which gives no authority. A repeat changes nothing. */
export function approve(request: StoredRequest, seen: ApprovalRequest, now: number): Transition | undefined {
  const content = isSignedProposal(request) ? request.content : openContent(request);
  if (!content) throw alreadyEnded(request);
  const { message, proposal } = requireSeen(content, seen);
  if (proposal.approval) return undefined;
  const entries = new Entries(request.logged_at, now);
  const entry = entries.fromClient(acceptance(questionOf(message), APPROVE));
  return entries.with({ content: { message, proposal: { ...proposal, approval: { entry } } } });
}

/** The confirmation is answered `change`, a question about the limits is asked and answered, and a new confirmation follows. */
export function changeLimits(
  request: StoredRequest,
  change: ChangeRequest,
  now: number,
): Transition | undefined {
  const content = requireSeen(openContent(request), change);
  const before = readConfirmation(content.message);
  const terms = applyChanges(before.terms, change.changes);
  const changed = changesBetween(before.terms, terms);
  if (changed.length === 0) return undefined;
  const { deadline, timesChanged } = content.proposal;
  if (timesChanged >= MAX_CHANGES)
    throw new Refusal(
      'TOO_LARGE',
      `a proposal can be changed ${MAX_CHANGES} times: approve it, or reject it`,
    );

  const entries = new Entries(request.logged_at, now);
  entries.fromClient(acceptance(questionOf(unanswered(entries, content).message), CHANGE));
  const question = limitsQuestion(changed);
  entries.fromAgent(question);
  const values = Object.fromEntries(changed.map(({ path, to }) => [path, to]));
  entries.fromClient(acceptance(questionOf(question), values));
  const shown = { ...before, terms, fieldSources: sourcesAfter(before.fieldSources, changed) };
  return entries.with({
    content: confirm(entries, shown, { ...content.proposal, timesChanged: timesChanged + 1 }),
    expires_at: expiryOf(shown, deadline),
  });
}

export function reject(request: StoredRequest, answer: Answer, now: number): Transition {
  const entries = new Entries(request.logged_at, now);
  const content = unanswered(entries, openContent(request));
  if (!('text' in answer))
    throw new Refusal(
      'INVALID_ANSWER',
      'a proposal takes only text, which rejects it: to approve it, sign it',
    );
  const response = rejection(questionOf(content.message), answer.text);
  entries.fromClient(response);
  return entries.with({ state: 'REJECTED', listed: 0, content: { ...content, response } });
}

/**
 * The content, with a message that has no answer yet. HCP resolves a question once, so a confirmation that was approved,
 * and then not signed, is asked again under a new refId.
 */
export const unanswered = (entries: Entries, content: Content): Content =>
  content.proposal?.approval
    ? confirm(entries, readConfirmation(content.message), content.proposal)
    : content;

export const questionOf = (message: unknown): ParsedQuestion => parseAgentMessage(message) as ParsedQuestion;

function confirm(
  entries: Entries,
  shown: Shown,
  { proposed, deadline, timesChanged }: Omit<ProposalContent, 'confirmedAt'>,
): Proposed {
  const message = confirmationMessage({ ...shown, refId: randomName() });
  entries.fromAgent(message);
  return { message, proposal: { proposed, deadline, timesChanged, confirmedAt: entries.lastAt } };
}

function requireSeen({ message, proposal }: Content, seen: ApprovalRequest): Proposed {
  if (!proposal) throw new Refusal('INVALID_ANSWER', 'this is no proposal, so it has no terms');
  const { refId, termsDigest } = readConfirmation(message);
  if (refId !== seen.refId || termsDigest !== seen.termsDigest)
    throw new Refusal('TERMS_CHANGED', 'this is not the latest confirmation: read the proposal again');
  return { message, proposal };
}

/** Nobody is asked to sign authority that has already ended. */
const expiryOf = ({ terms: { mandate, constraints } }: Shown, deadline: number): number =>
  Math.min(
    deadline,
    ...[mandate.notAfter, constraints.notAfter].filter((time) => typeof time === 'string').map(Date.parse),
  );

const sourcesAfter = (sources: CheckedSource[], changed: ChangedValue[]): CheckedSource[] => [
  ...sources.filter((source) => !changed.some(({ path }) => `${source.path}/`.startsWith(`${path}/`))),
  ...changed.map(({ path }) => ({ path, basis: 'ASSERTED', method: 'person' }) as const),
];

/** One field for each limit, under its JSON Pointer into the terms. */
function limitsQuestion(changed: ChangedValue[]): Record<string, unknown> {
  const shapeOf = (value: unknown): Shape =>
    typeof value === 'number'
      ? { type: 'CONTINUOUS', min: 0, max: Number.MAX_SAFE_INTEGER, step: 1 }
      : { type: 'SYMBOLIC', mimeType: typeof value === 'string' ? 'text/plain' : 'application/json' };
  const fields = changed.map(({ path, to }) => ({ key: path, shape: shapeOf(to) }));
  return new HcpAgent().request(
    { type: 'COMPOSITE', label: 'What should the limits be?', fields },
    { rationale: 'The person chose to change the limits.', criticality: 1 },
  );
}
