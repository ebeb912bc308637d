import { DEFAULT_APPROVALS_PORT, kindOfRequest, type ProposalRequest, type SendOptions } from '#approvals';
import { LedgerClient, type RotationStore } from '#client';
import {
  createEnvelope,
  delegateMandate,
  isObject,
  quote,
  Refusal,
  type ActionEnvelope,
  type Mandate,
  type Signer,
} from '#hacp';
import type { AnswerOf, Shape } from '#hcp';
import type { Usage } from '#rules';
import { ApprovalsClient } from './approvals-client.js';
import { answerIn, questionFor, type AnswerOutcome, type QuestionOptions } from './question.js';
import { outcomeOf, type AuthorityOutcome } from './authority.js';
import { settledReview, type HeldAction, type ReviewOptions } from './review.js';
import { OutcomeUnknown, send, type ActionResult, type ActOptions } from './send.js';
import { throughOutages, unlessAborted, untilSettled, type WaitingOptions } from './waiting.js';

export interface AgentOptions {
  /** From `loadKey`, or any signer. Its controller is the agent's identity. */
  key: Signer & { controller: string };
  /** The ledger's token for that identity, with the roles `status`, `agent` to ask people, and `writer` to delegate. */
  token: string;
  /** The ledger's verifier key, from its operator. */
  verifierKey: string | readonly string[];
  /** Keeps the rotations of that key across restarts. */
  rotations?: RotationStore;
  /** `http://127.0.0.1:8470` unless given. */
  ledgerUrl?: string;
  /** `http://localhost:8471` unless given. */
  approvalsUrl?: string;
}

export interface Action {
  /** The URL to act on. */
  target: string;
  /** They must include the Decision's `intent.parameters`. Limits are compared with `amount` and `quantity`. */
  parameters?: Record<string, unknown>;
  /** The Mandate's permission unless given. */
  type?: string;
}

/** What a sub-agent gets. Whatever is left out is the parent's, except that it may not delegate further. */
export type Delegation = Pick<Mandate, 'subject'> &
  Partial<Pick<Mandate, 'constraints' | 'audience' | 'notAfter' | 'maxDelegationDepth'>>;

export type RequestOptions = SendOptions & WaitingOptions;

export interface ReviewedActOptions extends ActOptions {
  /** With it, a REVIEW is put to the person, and the same envelope is sent again if they approve. */
  review?: ReviewOptions;
}

/**
 * An agent that asks a person for authority, passes it on, and acts under it.
 *
 * @example
 * const agent = new Agent({ key: await loadKey('buyer.key.json'), token, verifierKey });
 * const outcome = await agent.requestAuthority(proposal, { onPending: ({ url }) => console.log(url) });
 * if (outcome.state === 'APPROVED') await agent.act(outcome.mandate, { target, parameters }, { headers });
 */
export class Agent {
  readonly id: string;
  readonly ledger: LedgerClient;
  readonly approvals: ApprovalsClient;
  private readonly key: Signer;
  private hasStatusRole = false;

  constructor({ key, token, verifierKey, rotations, ledgerUrl, approvalsUrl }: AgentOptions) {
    if (typeof key?.controller !== 'string')
      throw new TypeError('Agent: key must be what await loadKey(file) gives');
    if (!token) throw new TypeError("Agent: token is missing. It is the ledger's, from tokens create");
    if (!verifierKey)
      throw new TypeError("Agent: verifierKey is missing. It is the ledger's, from its operator");
    this.id = key.controller;
    this.key = key;
    this.ledger = new LedgerClient({
      url: ledgerUrl ?? 'http://127.0.0.1:8470',
      token,
      verifierKey,
      rotations,
    });
    this.approvals = new ApprovalsClient({
      url: approvalsUrl ?? `http://localhost:${DEFAULT_APPROVALS_PORT}`,
      token,
    });
  }

  /**
   * Proposes terms to a person, and waits until they sign or reject them, or the proposal ends.
   *
   * @example
   * const outcome = await agent.requestAuthority({ principal, communication, rationale, intent, mandate });
   * if (outcome.state === 'REJECTED') replan(outcome.correction);
   */
  async requestAuthority(asked: ProposalRequest, options: RequestOptions = {}): Promise<AuthorityOutcome> {
    const { signal } = options;
    await this.checkSetup();
    const first = await unlessAborted(() => this.approvals.propose(asked, options), signal);
    const settled = await untilSettled(first, (wait) => this.approvals.proposal(first.id, wait), options);
    return throughOutages(() => outcomeOf(settled, { agent: this.id, ledger: this.ledger, asked }), {
      signal,
    });
  }

  /**
   * Goes on waiting for a proposal that this agent made, perhaps in another process.
   *
   * @example
   * const outcome = await agent.waitForAuthority(savedId, { signal: AbortSignal.timeout(60_000) });
   */
  async waitForAuthority(id: string, options: WaitingOptions = {}): Promise<AuthorityOutcome> {
    const settled = await untilSettled(undefined, (wait) => this.approvals.proposal(id, wait), options);
    return throughOutages(() => outcomeOf(settled, { agent: this.id, ledger: this.ledger }), options);
  }

  /**
   * Asks a person an HCP question, and waits for the answer. An answer is not signed, and gives no authority.
   *
   * @example
   * const answer = await agent.ask(person, shapes.discrete(['aisle', 'window']), { rationale: 'I am booking your seat.' });
   * if (answer.state === 'ANSWERED') book(answer.value); // 'aisle' | 'window'
   */
  async ask<S extends Shape>(
    person: string,
    shape: S,
    options: QuestionOptions & RequestOptions,
  ): Promise<AnswerOutcome<AnswerOf<S>>> {
    const { request, refId } = questionFor(person, shape, options);
    const first = await unlessAborted(() => this.approvals.ask(request, options), options.signal);
    const settled = await untilSettled(first, (wait) => this.approvals.question(first.id, wait), options);
    return answerIn(settled, shape, refId);
  }

  /**
   * Goes on waiting for a question that this agent asked, perhaps in another process. The answer must fit `shape`.
   *
   * @example
   * const answer = await agent.waitForAnswer(savedId, shapes.discrete(['aisle', 'window']));
   */
  async waitForAnswer<S extends Shape>(
    id: string,
    shape: S,
    options: WaitingOptions = {},
  ): Promise<AnswerOutcome<AnswerOf<S>>> {
    return answerIn(
      await untilSettled(undefined, (wait) => this.approvals.question(id, wait), options),
      shape,
    );
  }

  /**
   * Withdraws a proposal, a question or a request for a review. Whoever waits for it gets `CANCELLED`.
   *
   * @example
   * await agent.cancel(pending.id);
   */
  async cancel(id: string): Promise<void> {
    const cancels = {
      proposal: 'cancelProposal',
      question: 'cancelQuestion',
      review: 'cancelReview',
    } as const;
    await this.approvals[cancels[kindOfRequest(id)]](id);
  }

  /**
   * Signs a Mandate for a sub-agent and records it in the ledger. It refuses to widen anything.
   *
   * @example
   * const child = await agent.delegate(mandate, { subject: subAgentId, constraints: { maxTotalQuantity: 5 } });
   */
  async delegate(parent: Mandate, terms: Delegation): Promise<Mandate> {
    const child = await delegateMandate(this.held(parent), terms, this.key);
    await this.ledger.record(child);
    return child;
  }

  /**
   * What is used and left of the totals of a Mandate that this agent holds, or has delegated. It comes with no proof.
   *
   * @example
   * const { left } = await agent.usage(mandate); // { amount: { currency: 'USD', value: '2000.00' }, quantity: 3 }
   */
  usage({ id }: Pick<Mandate, 'id'>): Promise<Usage> {
    return this.ledger.usage(id);
  }

  /**
   * Signs an action, sends it once, and checks the Receipt. It throws `OutcomeUnknown` if the action may have been carried out.
   *
   * @example
   * const { verdict, receipt } = await agent.act(mandate, { target, parameters: { amount } }, { headers });
   * @example
   * await agent.act(mandate, action, { headers, review: { rationale, onPending: ({ url }) => console.log(url) } });
   */
  async act(mandate: Mandate, action: Action, options?: ReviewedActOptions): Promise<ActionResult> {
    return this.send(mandate, await this.sign(mandate, action), options);
  }

  /**
   * The first half of `act`, for an agent that stores each envelope before it sends it.
   *
   * @example
   * const envelope = await agent.sign(mandate, { target, parameters });
   */
  async sign(mandate: Mandate, { target, parameters = {}, type }: Action): Promise<ActionEnvelope> {
    const [permission = ''] = this.held(mandate).permissions;
    return createEnvelope(mandate, { action: { type: type ?? permission, target, parameters } }, this.key);
  }

  /**
   * The second half of `act`, for an envelope that has never been sent.
   *
   * @example
   * const { verdict } = await agent.send(mandate, envelope, { headers });
   */
  async send(
    mandate: Mandate,
    envelope: ActionEnvelope,
    options: ReviewedActOptions = {},
  ): Promise<ActionResult> {
    // Without the role, the action would be carried out and its Receipt could not be checked.
    if (!this.hasStatusRole) this.requireStatusRole((await this.ledger.me()).roles);
    const { review } = options;
    if (review && typeof review.rationale !== 'string')
      throw new TypeError('Agent: review.rationale is missing. It tells the person why you want to act');
    const answer = await send(this.ledger, this.held(mandate), envelope, options);
    return review && answer.verdict === 'REVIEW'
      ? this.askForReview(mandate, answer, { ...options, review })
      : answer;
  }

  /**
   * Puts a REVIEW to the person, waits, and sends the same envelope again if they approve. Any other end gives the REVIEW
   * back, with `review.state`. Calling it again, also in another process, asks nobody twice.
   *
   * @example
   * const held = await agent.act(mandate, action, { headers }); // store `held`, to survive a crash
   * if (held.verdict === 'REVIEW') await agent.askForReview(mandate, held, { headers, review: { rationale } });
   */
  async askForReview(
    mandate: Mandate,
    held: HeldAction,
    { review: asking, ...options }: ActOptions & { review: ReviewOptions },
  ): Promise<ActionResult> {
    const { envelope, receipt } = held;
    this.held(mandate);
    const { review, wasOpen } = await settledReview(this.approvals, held, asking, options.signal);
    if (review.state !== 'APPROVED')
      return { verdict: receipt.verdict, receipt, envelope, result: {}, review };
    // An approval that was there already may have been used by an earlier process.
    const again = wasOpen ? this.send(mandate, envelope, options) : this.resend(mandate, envelope, options);
    return { ...(await again), review };
  }

  /**
   * Sends an envelope again after an unknown outcome. A receiver allows one envelope only once, so an ALLOW settles it.
   * Any other answer says nothing about the earlier attempt, and throws `OutcomeUnknown` again.
   *
   * @example
   * const { receipt } = await agent.resend(mandate, error.envelope, { headers });
   */
  async resend(
    mandate: Mandate,
    envelope: ActionEnvelope,
    options?: ReviewedActOptions,
  ): Promise<ActionResult> {
    const again = await this.send(mandate, envelope, options).catch((cause: Error) => {
      throw cause instanceof OutcomeUnknown
        ? cause
        : new OutcomeUnknown(envelope, cause.message, undefined, { cause });
    });
    if (again.verdict === 'ALLOW') return again;
    const why = `sent again, it got ${again.verdict} (${again.receipt.reasonCodes.join(', ')})`;
    throw new OutcomeUnknown(envelope, why);
  }

  /** A person should not be asked to sign what this agent could not check or use. */
  private async checkSetup(): Promise<void> {
    const { roles, parties = [] } = await this.ledger.me();
    if (parties.length !== 1 || parties[0] !== this.id)
      throw new Refusal('FORBIDDEN', `the token must have one party, the key's controller ${quote(this.id)}`);
    this.requireStatusRole(roles);
    // The answer is signed, so this shows that the verifier key is the right one.
    await this.ledger.status(this.id);
  }

  private requireStatusRole(roles: string[]): void {
    this.hasStatusRole = roles.includes('status') || roles.includes('admin');
    if (!this.hasStatusRole)
      throw new Refusal('FORBIDDEN', 'the token needs the role status, with which signatures are checked');
  }

  private held(mandate: Mandate): Mandate {
    if (!isObject(mandate) || mandate.type !== 'mandate')
      throw new TypeError('Agent: this is not a Mandate. An outcome has one only if its state is APPROVED');
    if (mandate.subject === this.id) return mandate;
    throw new Refusal(
      'SIGNER_NOT_AUTHORIZED',
      `the Mandate is for ${quote(mandate.subject)}, not ${quote(this.id)}`,
    );
  }
}
