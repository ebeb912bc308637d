import { randomBytes } from 'node:crypto';
import { APPROVAL_LIMITS, type EntryDigests, type Signatures } from '#approvals';
import { cut, Refusal, type ActionEnvelope, type Receipt, type Review } from '#hacp';
import { agentEntry, clientEntry, HcpAgent, type ClientMessage, type LogEntry } from '#hcp';
import type { Terms } from '#rules';
import type { RequestRow } from '../store/request-tables.js';

// What happens to a request, as pure functions. Each gives a `Transition`, which the store applies whole or not at all.

const TITLE_CHARACTERS = 120;

/** All that erasure removes from a request but its title. */
export interface Content {
  /** The HCP message that the person is shown. For a proposal, its latest confirmation. */
  message: Record<string, unknown>;
  /** How it ended, as HCP says it to the agent. */
  response?: ClientMessage;
  proposal?: ProposalContent;
}

export interface ProposalContent {
  /** The terms before the person changed any. */
  proposed: Terms;
  /** When the agent's time for an answer ends. The proposal expires sooner if its authority would. */
  deadline: number;
  timesChanged: number;
  /** When the latest confirmation was logged. With the message, it gives that entry's very bytes. */
  confirmedAt: number;
  /** Present once that confirmation is approved. `digests` are those of the two entries in the ledger. */
  approval?: { entry: LogEntry; digests?: EntryDigests };
  records?: Signatures;
}

export interface UnderReview {
  envelope: ActionEnvelope;
  receipt: Receipt;
  rationale: string;
  /** No request and no approval outlasts this. */
  authorityEndsAt: number;
}

export interface StoredRequest extends Omit<
  RequestRow,
  'title' | 'content' | 'unrecorded' | 'under_review' | 'review'
> {
  title: string | null;
  content: Content | null;
  unrecorded: Signatures | null;
  under_review: UnderReview | null;
  review: Review | null;
}

export interface Transition {
  set: Partial<StoredRequest>;
  /** For the Co-Op log, in order. */
  entries?: LogEntry[];
}

/** A transition's log entries. Their times rise strictly, whatever the replicas' clocks say, since HCP orders by time. */
export class Entries {
  readonly all: LogEntry[] = [];

  constructor(
    public lastAt: number,
    private readonly now: number,
  ) {}

  fromAgent(message: Record<string, unknown>): LogEntry {
    return this.add((at) => agentEntry(message, at));
  }

  fromClient(response: ClientMessage): LogEntry {
    return this.add((at) => clientEntry(response, at));
  }

  with(set: Transition['set']): Transition {
    return { set: { ...set, logged_at: this.lastAt }, entries: this.all };
  }

  private add(entryAt: (at: Date) => LogEntry): LogEntry {
    this.lastAt = Math.max(this.now, this.lastAt + 1);
    const entry = entryAt(new Date(this.lastAt));
    this.all.push(entry);
    return entry;
  }
}

/** An HCP agent that has asked this question, and waits for its answer. */
export function askerOf(message: unknown): HcpAgent {
  const agent = new HcpAgent();
  agent.restore(message);
  return agent;
}

/** A name that nobody can guess. */
export const randomName = (prefix = ''): string => prefix + randomBytes(16).toString('hex');

export const titleOf = (text: string): string => cut(text, TITLE_CHARACTERS).replace(/\p{Cs}…$/u, '…');

export const deadlineOf = (now: number, seconds: number = APPROVAL_LIMITS.defaultExpirySeconds): number =>
  now + seconds * 1000;

export const isDue = (
  { listed, expires_at }: Pick<RequestRow, 'listed' | 'expires_at'>,
  now: number,
): boolean => listed === 1 && expires_at <= now;

export const hasOnly = (record: object, known: object): boolean =>
  Object.keys(record).every((name) => Object.hasOwn(known, name));

const ENDINGS: Record<StoredRequest['state'], string> = {
  PENDING: 'has been signed already',
  APPROVED: 'has been approved already',
  REJECTED: 'has been rejected already',
  REFUSED: 'has been refused already',
  ANSWERED: 'has been answered already',
  UNRENDERABLE: 'has been answered already',
  DELIVERED: 'is no longer in the inbox',
  EXPIRED: 'has expired',
  CANCELLED: 'has been cancelled',
};

export const alreadyEnded = ({ type, state }: StoredRequest): Refusal =>
  new Refusal('ALREADY_ANSWERED', `this ${type} ${ENDINGS[state]}`);

/** The content of a request that the person can still answer. */
export function openContent(request: StoredRequest): Content {
  if (request.type === 'review')
    throw new Refusal('INVALID_ANSWER', 'this is a review, which is approved or refused only by signing');
  if (!request.listed || !request.content) throw alreadyEnded(request);
  return request.content;
}
