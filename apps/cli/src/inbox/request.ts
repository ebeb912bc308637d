import {
  APPROVAL_LIMITS,
  applyChanges,
  changesBetween,
  readConfirmation,
  refusing,
  type Confirmation,
  type InboxItem,
  type LimitChanges,
} from '#approvals';
import { unsupportedSources } from '#extract';
import { Refusal, sameJson } from '#hacp';
import { parseAgentMessage, type ParsedQuestion } from '#hcp';
import { readAction, supersededInWords, type ShownAction, type TermLine } from '#inbox';
import { claimsToConfirm } from '#rules';
import type { Person } from './person.js';

/** A proposal, read from its confirmation alone. */
export interface OpenProposal {
  type: 'proposal';
  id: string;
  confirmation: Confirmation;
  /** The paths of values that are marked as the person's words, and cannot be read from those words. */
  misquoted: string[];
  /** The paths of the limits that this run has changed. Of any other change there is only the service's word. */
  changedHere: string[];
  /** What was used under the Decisions that it supersedes. */
  superseded: TermLine[];
}

export interface OpenQuestion {
  type: 'question';
  id: string;
  agent: string;
  question: ParsedQuestion;
}

export interface OpenReview {
  type: 'review';
  id: string;
  action: ShownAction;
}

/** Fetches a request that still waits for an answer. */
export async function openRequest(
  person: Person,
  id: string,
): Promise<OpenProposal | OpenQuestion | OpenReview> {
  const item = await person.inbox.item(id);
  if (item.state !== 'PENDING' && item.state !== 'DELIVERED')
    throw new Refusal('ALREADY_ANSWERED', `${id} no longer waits for an answer: it is ${item.state}`);
  if (item.type === 'review') return reviewIn(person, id, item);
  if (!item.message) throw new Refusal('SESSION_ERASED', `the text of ${id} has been erased`);
  if (item.type === 'proposal') {
    const proposal = proposalIn(person, id, item);
    return { ...proposal, superseded: await supersededInWords(person.inbox, proposal.confirmation.terms) };
  }
  if (claimsToConfirm(item.message))
    throw new Refusal('UNEXPECTED_ANSWER', `${id} is a confirmation, given out as a question`);
  return { type: 'question', id, agent: item.agent, question: questionIn(item) };
}

/** Why these terms must not be signed, if there is a reason. */
export function objectionTo({ misquoted }: OpenProposal): Refusal | undefined {
  if (misquoted.length === 0) return undefined;
  const why = `the service marks ${misquoted.join(', ')} as your own words, which do not say that`;
  return new Refusal(
    'UNEXPECTED_ANSWER',
    `${why}. Signing would vouch for it: reject it, or change that limit`,
  );
}

/** Signs the confirmation that was shown, and no later one. */
export async function approve({ inbox }: Person, proposal: OpenProposal): Promise<void> {
  const objection = objectionTo(proposal);
  if (objection) throw objection;
  expectState(await inbox.approve(proposal.id, proposal.confirmation), 'APPROVED');
}

/** Gives the new confirmation, if it is the old one with exactly these changes. */
export async function changeLimits(
  person: Person,
  before: OpenProposal,
  changes: LimitChanges,
): Promise<OpenProposal> {
  const { id, confirmation, changedHere, superseded } = before;
  const wanted = applyChanges(confirmation.terms, changes);
  const after = proposalIn(person, id, await person.inbox.change(id, confirmation, changes));
  if (!sameJson(after.confirmation.terms, wanted))
    throw new Refusal(
      'TERMS_DIFFER',
      'the service has answered with other terms than those you set. Nothing was signed',
    );
  const changed = changesBetween(confirmation.terms, wanted).map(({ path }) => path);
  return { ...after, superseded, changedHere: [...changedHere, ...changed] };
}

export function expectState({ state }: InboxItem, ...expected: InboxItem['state'][]): void {
  if (!expected.includes(state))
    throw new Refusal(
      'UNEXPECTED_ANSWER',
      `the service has taken your answer, but reports the request as ${state}`,
    );
}

function proposalIn({ identity }: Person, id: string, { message, createdAt }: InboxItem): OpenProposal {
  const confirmation = readConfirmation(message);
  if (confirmation.terms.principal.id !== identity.controller)
    throw new Refusal('TERMS_DIFFER', `${id} is in another person's name`);
  const misquoted = unsupportedSources({ ...confirmation, now: new Date(createdAt) });
  return { type: 'proposal', id, confirmation, misquoted, changedHere: [], superseded: [] };
}

function reviewIn({ identity }: Person, id: string, item: InboxItem): OpenReview {
  if (!item.action)
    throw new Refusal(
      'ALREADY_ANSWERED',
      `your answer to ${id} is stored, and counts once the ledger has it`,
    );
  return { type: 'review', id, action: readAction(item, identity.controller) };
}

function questionIn({ message }: InboxItem): ParsedQuestion {
  const parsed = refusing(() => parseAgentMessage(message, APPROVAL_LIMITS));
  if (parsed.kind !== 'cancel') return parsed;
  throw new Refusal('UNEXPECTED_ANSWER', 'the service has given out a cancel as a question');
}
