import {
  ActionEnvelope,
  afterPassing,
  PASSED_CHECKS,
  applyPolicy,
  claimedProof,
  digestOf,
  examineAction,
  Refusal,
  signReceipt,
  type Authority,
  type Examination,
  type ExamineOptions,
  type Outcome,
  type Receipt,
  type RevocationResolver,
} from '#hacp';
import type { ActionCall } from './call.js';
import { LedgerResolver } from './ledger-resolver.js';
import { actionStoreOf, type Settings } from './options.js';
import { OwnKey } from './own-key.js';
import { rememberingVerify } from './remembering-verify.js';
import { byMirrorOfLoggedChains, byStaple } from './revocation-check.js';

/** A mirror reports compromised keys itself, so under one the cache delays only retirements. */
const MIRRORED_KEY_AGE_MS = 5 * 60_000;

/** A call whose envelope the ledger could record, or is no envelope at all. */
export interface ReadCall extends ActionCall {
  actionDigest: string;
  /** Present if the body has an envelope's shape. Its signature is not checked yet. */
  claimed?: ActionEnvelope;
}

/** Judges calls against the ledger, and signs Receipts. It stores nothing. */
export class Examiner {
  readonly resolver: LedgerResolver;
  readonly ownKey: OwnKey;
  private readonly mirrored?: RevocationResolver;
  private readonly shared: Omit<ExamineOptions, 'authenticatedAgent' | 'revocations'>;
  private readonly countsTotals: boolean;

  constructor(private readonly settings: Settings) {
    const { ledger, key, revocation, audience, minAssurance, maxEnvelopeAgeMs, trust } = settings;
    const keyMaxAgeMs =
      revocation && ('mirror' in revocation ? MIRRORED_KEY_AGE_MS : revocation.stapledMaxAgeMs);
    this.resolver = new LedgerResolver(ledger, { keyMaxAgeMs });
    this.ownKey = new OwnKey(ledger, key, keyMaxAgeMs);
    this.mirrored =
      revocation && 'mirror' in revocation ? byMirrorOfLoggedChains(revocation.mirror) : undefined;
    this.countsTotals = actionStoreOf(settings.store) !== undefined;
    this.shared = {
      ...this.resolver.lookUps,
      ...{ audience, minAssurance, maxEnvelopeAgeMs, trust, verify: rememberingVerify() },
      ...settings.evaluators,
    };
  }

  /** Throws `MALFORMED_ENVELOPE` for a body that has no digest, or that the ledger could not record. */
  async read(call: ActionCall): Promise<ReadCall> {
    if (typeof call.authenticatedAgent !== 'string' || typeof call.target !== 'string')
      throw new TypeError('Receiver: a call needs authenticatedAgent and target, as strings');
    const actionDigest = digestOfBody(call.envelope);
    // A body that is not an envelope needs no further check: it is not stored, and its DENY copies nothing from it.
    if (!ActionEnvelope.safeParse(call.envelope).success) return { ...call, actionDigest };
    await this.resolver.checkRecordable(call.envelope);
    return { ...call, actionDigest, claimed: call.envelope as ActionEnvelope };
  }

  /** Every check before the nonce and the policy. With `isUnderReview`, the envelope's age is left to its review. */
  async examine(call: ReadCall, now: Date, { isUnderReview = false } = {}): Promise<Examination> {
    const options = await this.optionsFor(call);
    if (isUnderReview) options.maxEnvelopeAgeMs = Infinity;
    const examined = await examineAction(call.envelope, options, now, { countsTotals: this.countsTotals });
    if (!examined.authority || isAimedAt(examined.envelope, call.target)) return examined;
    // Nobody should be asked to review an action that could not run.
    const mismatch: Outcome = { verdict: 'DENY', reasonCodes: ['TARGET_MISMATCH'] };
    return { envelope: examined.envelope, fault: examined.fault ? mismatch : afterPassing(mismatch) };
  }

  /** Like `examine`, and it throws unless the receiver's key may sign a Receipt that is dated `now`. */
  async examineToSign(call: ReadCall, now: Date, options?: { isUnderReview: boolean }): Promise<Examination> {
    const [, examined] = await Promise.all([this.ownKey.checkMaySign(now), this.examine(call, now, options)]);
    return examined;
  }

  askPolicy(call: ActionCall, authority: Authority): Promise<Outcome> {
    return applyPolicy(authority, call.policy ?? this.settings.policy);
  }

  /** The verdict before anyone has been asked. A call's own policy can spare the person a question, or add to its reasons. */
  async firstVerdict(call: ActionCall, authority: Authority, fault?: Outcome): Promise<Outcome> {
    if (fault && !call.policy) return fault;
    const policy = await this.askPolicy(call, authority);
    if (!fault) return policy;
    if (policy.verdict === 'ALLOW') return fault;
    return {
      verdict: policy.verdict,
      reasonCodes: [...fault.reasonCodes, ...policy.reasonCodes.slice(PASSED_CHECKS.length)],
    };
  }

  /** Throws unless the ledger would take the Receipt. */
  async sign(
    outcome: Outcome,
    { actionDigest, policy = this.settings.policy }: Pick<ReadCall, 'actionDigest' | 'policy'>,
    envelope: ActionEnvelope | undefined,
    now: Date,
  ): Promise<Receipt> {
    const { key } = this.settings;
    const policyVersion = policy?.version ?? 'hacp-ledger/receiver@1';
    const receipt = await signReceipt(
      outcome,
      { verifier: key.controller, actionDigest, envelope, policyVersion },
      key,
      now,
    );
    await this.ownKey.checkReceipt(receipt);
    return receipt;
  }

  private async optionsFor({
    authenticatedAgent,
    envelope,
    status = null,
  }: ActionCall): Promise<ExamineOptions> {
    const { revocation, ledger } = this.settings;
    const options = { ...this.shared, authenticatedAgent, revocations: this.mirrored ?? this.resolver };
    if (this.mirrored) return options;
    if (revocation && 'stapledMaxAgeMs' in revocation)
      return { ...options, revocations: byStaple(status, ledger.trust, revocation.stapledMaxAgeMs) };

    // A status statement covers only the keys that signed the chain, so the envelope's key is looked up afresh.
    const keyId = claimedProof(envelope)?.verificationMethod;
    if (typeof keyId !== 'string' || keyId === '') return options;
    const key = await this.resolver.fetchKey(keyId);
    return {
      ...options,
      resolveKeyRecord: (id) => (id === keyId ? key : this.resolver.resolveKeyRecord(id)),
    };
  }
}

/** An envelope that is allowed for one URL must not be spent on another. */
export const isAimedAt = ({ action }: ActionEnvelope, target: string): boolean =>
  action.target === target || URL.parse(action.target)?.href === target;

function digestOfBody(body: unknown): string {
  try {
    return digestOf(body ?? null);
  } catch (cause) {
    throw new Refusal('MALFORMED_ENVELOPE', 'the envelope is not JSON, or is nested too deeply', { cause });
  }
}
