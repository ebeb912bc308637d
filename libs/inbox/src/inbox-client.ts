import type { z } from 'zod';
import { Acknowledgement, pageOf, type Page } from '#api';
import {
  ActionSummary,
  ApprovalEvidence,
  APPROVALS_SERVER,
  Authority,
  Devices,
  Enrolment,
  InboxItem,
  InboxPage,
  Invite,
  InvitedPerson,
  ReviewedItem,
  SHOWS_REVIEWS,
  signCall,
  type Answer,
  type Confirmation,
  type EnrolmentRequest,
  type LimitChanges,
  type ReviewedAction,
} from '#approvals';
import { following, Transport, type Call, type PageOptions, type RotationStore } from '#client';
import { checkAs, createRevocation, Refusal, type Review, type ReviewAnswer, type Signer } from '#hacp';
import { vouchFor, type VouchedKey } from '#rules';
import { signReview, type ReviewOptions } from './shown-action.js';
import { checkEvidence, checkLogged, signTerms } from './sign-terms.js';
import type { Trust } from '#evidence';

export interface InboxOptions {
  /** The approvals service. */
  url: string;
  /** Whose key it is. Nothing is signed in any other name. */
  person: string;
  signer: Signer;
  /** The ledger's key. With it, the entries that a Decision cites are proved to be in the log before it is signed. */
  trust?: Trust;
  /** Keeps the rotations of that key across restarts, unless `trust` has a follower of its own. */
  rotations?: RotationStore;
}

export interface ListOptions extends PageOptions {
  /** With `wait`: the `version` that the caller has. */
  since?: string;
  wait?: number;
  signal?: AbortSignal;
}

const TIMEOUT_MS = 30_000;

/** Whom an invite is for. It is not spent by asking. */
export const checkInvite = async (url: string, invite: string): Promise<InvitedPerson> =>
  checkAs(
    InvitedPerson,
    await new Transport({ url }, APPROVALS_SERVER).json('v1/invites/check', { json: { invite } }),
    'UNEXPECTED_ANSWER',
  );

/** What a person can do at the approvals service. The web inbox and the terminal client are both built on it. */
export class InboxClient {
  private readonly transport: Transport;
  private readonly options: InboxOptions;

  constructor(options: InboxOptions) {
    this.transport = new Transport({ url: options.url, timeoutMs: TIMEOUT_MS }, APPROVALS_SERVER);
    const { trust, rotations } = options;
    // The service passes on the ledger's rotations. It cannot forge one.
    this.options =
      !trust || trust.follower ? options : { ...options, trust: following(trust, this.transport, rotations) };
  }

  list({ signal, ...query }: ListOptions = {}): Promise<InboxPage> {
    const timeoutMs = TIMEOUT_MS + (query.wait ?? 0) * 1000;
    const headers = { [SHOWS_REVIEWS.name]: SHOWS_REVIEWS.value };
    return this.call(InboxPage, 'v1/inbox', { query, signal, timeoutMs, headers });
  }

  item(id: string): Promise<InboxItem> {
    return this.call(InboxItem, pathOf(id));
  }

  /** Answers a question, or rejects a proposal with `text`. */
  answer(id: string, answer: Answer): Promise<InboxItem> {
    return this.call(InboxItem, `${pathOf(id)}/answer`, { json: answer });
  }

  /** Gives the proposal with its new confirmation, which must be shown before it is approved. */
  change(id: string, { refId, termsDigest }: Confirmation, changes: LimitChanges): Promise<InboxItem> {
    return this.call(InboxItem, `${pathOf(id)}/changes`, { json: { refId, termsDigest, changes } });
  }

  /** Approves and signs `shown`, which must be the very confirmation that the person saw. */
  async approve(id: string, shown: Confirmation): Promise<InboxItem> {
    const { person, signer, trust } = this.options;
    if (shown.terms.principal.id !== person)
      throw new Refusal('TERMS_DIFFER', "these terms are in another person's name");
    const json = { refId: shown.refId, termsDigest: shown.termsDigest };
    const evidence = await this.call(ApprovalEvidence, `${pathOf(id)}/approval`, { json });
    await checkEvidence(evidence, shown, trust);
    return this.call(InboxItem, `${pathOf(id)}/signatures`, {
      json: await signTerms(shown, evidence, signer),
    });
  }

  /** Signs a review of `shown`, the very action that the person saw. With `trust`, it is proved to be in the log. */
  async review(
    id: string,
    shown: ReviewedAction,
    answer: ReviewAnswer,
    options?: ReviewOptions,
  ): Promise<InboxItem & { review: Review }> {
    const { person, signer, trust } = this.options;
    if (shown.decision.principal.id !== person)
      throw new Refusal('TERMS_DIFFER', "this action is in another person's name");
    const review = await signReview(shown, answer, signer, options);
    const { logged, ...item } = await this.call(ReviewedItem, `${pathOf(id)}/review`, { json: { review } });
    await checkLogged({ ...logged, record: review }, trust);
    return { ...item, review };
  }

  authority(query: PageOptions & { decision?: string } = {}): Promise<Page<Authority>> {
    return this.call(pageOf(Authority), 'v1/inbox/authority', { query: { ...query } });
  }

  actions(decision: string, query: PageOptions = {}): Promise<Page<ActionSummary>> {
    return this.call(pageOf(ActionSummary), 'v1/inbox/actions', { query: { ...query, decision } });
  }

  /** Revokes a Decision or a Mandate, at once. With `trust`, the revocation is proved to be in the log. */
  async revoke(objectRef: string, reason: string): Promise<Acknowledgement> {
    const { person: issuer, signer, trust } = this.options;
    const revocation = await createRevocation({ issuer, objectRef, reason }, signer);
    const logged = await this.call(Acknowledgement, 'v1/inbox/revocations', { json: { revocation } });
    await checkLogged({ ...logged, record: revocation }, trust);
    return logged;
  }

  /** Enrols this client's own key. */
  enrol(request: EnrolmentRequest): Promise<Enrolment> {
    return this.call(Enrolment, 'v1/enrolments', { json: request });
  }

  inviteDevice(): Promise<Invite> {
    return this.call(Invite, 'v1/inbox/invites', { json: {}, once: true });
  }

  devices(): Promise<Devices> {
    return this.call(Devices, 'v1/inbox/devices');
  }

  /** Vouches for a waiting key. Find it with `keyWithCode`, from the code that the person reads off the new device. */
  async admit(key: VouchedKey): Promise<Devices> {
    const { person, signer } = this.options;
    if (key.controller !== person) throw new Refusal('UNEXPECTED_ANSWER', "that key is another person's");
    const json = { verificationMethod: key.verificationMethod, voucher: await vouchFor(key, signer) };
    return this.call(Devices, 'v1/inbox/devices', { json });
  }

  private async call<T>(schema: z.ZodType<T>, path: string, { query = {}, ...call }: Call = {}): Promise<T> {
    const given = Object.entries(query).filter(([, value]) => value !== undefined);
    const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
    const target = search ? `${path}?${search}` : path;
    const authorization = await signCall(
      new URL(this.options.url).origin,
      { method: call.json === undefined ? 'GET' : 'POST', target: `/${target}`, json: call.json },
      this.options.signer,
    );
    const answer = await this.transport.json(target, {
      ...call,
      headers: { ...call.headers, authorization },
    });
    return checkAs(schema, answer, 'UNEXPECTED_ANSWER');
  }
}

const pathOf = (id: string): string => `v1/inbox/requests/${encodeURIComponent(id)}`;
