import { LRUCache } from 'lru-cache';
import { toBase64 } from '#bytes';
import { LedgerError, type LedgerClient } from '#client';
import { verifySignature } from '#ed25519';
import { assertAbout, type HeldChain } from '#evidence';
import {
  isDue,
  keyUseFault,
  publicKeyOf,
  Refusal,
  type Decision,
  type ForeignRecord,
  type JsonDecision,
  type JsonMandate,
  type Mandate,
  type Receipt,
} from '#hacp';
import type { KeyState } from '#rules';
import { OwnKey } from './own-key.js';
import { admissionFaultsOf } from './recordable.js';

/** RFC 8410 §4: the base64 of what precedes an Ed25519 key in SubjectPublicKeyInfo. */
const SPKI_PREFIX = 'MCowBQYDK2VwAyEA';

const RENEW_KEY_AFTER_MS = 30_000;

type SdkErrorCode = 'OBJECT_NOT_FOUND' | 'INVALID_PROOF' | 'MALFORMED_ENVELOPE';

export interface ResolverOptions {
  /** How long a key's retirement or compromise may go unnoticed here. */
  keyMaxAgeMs?: number;
  /** The reference SDK's `HacpError`. The SDK turns only an error of that class into a signed DENY. */
  errorClass?: new (code: SdkErrorCode, message: string) => Error;
}

/** What the reference SDK says of a proof when it asks whether a key may have made it. */
export interface ProofContext {
  proofCreatedAt: string | Date;
  purpose: string;
  verificationTime: string | Date;
}

/**
 * Looks up Mandates, Decisions, keys and status in the ledger. Its functions fit the reference SDK's options of the
 * same names, and it is a revocation resolver itself. The token needs the roles `reader` and `status`.
 *
 * @example
 * const { resolveMandate, resolveDecision, resolveKey, authorizeVerificationMethod } =
 *   new LedgerResolver(ledger, { errorClass: HacpError });
 */
export class LedgerResolver {
  /** Cached without expiry, since a recorded Mandate or Decision never changes. */
  private readonly objects = new LRUCache<string, Mandate | Decision>({ maxSize: 32 * 1024 * 1024 });
  private readonly superseded = new LRUCache<string, true>({ max: 10_000 });
  private readonly keys: LRUCache<string, KeyState>;
  private readonly renewing = new LRUCache<string, true>({ max: 10_000, ttl: RENEW_KEY_AFTER_MS });
  private readonly errorClass: NonNullable<ResolverOptions['errorClass']>;

  constructor(
    private readonly ledger: LedgerClient,
    { keyMaxAgeMs = 1000, errorClass = Refusal }: ResolverOptions = {},
  ) {
    this.errorClass = errorClass;
    this.keys = new LRUCache({ max: 10_000, ttl: Math.max(1, keyMaxAgeMs) });
  }

  /** The look-ups that `verifyAction` needs. */
  get lookUps() {
    const { resolveMandate, resolveDecision, resolveKeyRecord } = this;
    return {
      resolveMandate,
      resolveDecision,
      resolveKeyRecord,
      isSuperseded: (id: string) => this.superseded.has(id),
      verify: verifySignature,
    };
  }

  readonly resolveMandate = (id: string): Promise<JsonMandate> => this.resolve(id, 'mandate');
  readonly resolveDecision = (id: string): Promise<JsonDecision> => this.resolve(id, 'decision');

  readonly resolveKeyRecord = async (id: string): Promise<KeyState | undefined> => {
    const cached = this.keys.get(id);
    if (!cached) return this.fetchKey(id);
    if (this.keys.getRemainingTTL(id) < this.keys.ttl - RENEW_KEY_AFTER_MS) this.renewKey(id);
    return cached;
  };

  /** Asks the ledger now, whatever is cached. */
  async fetchKey(id: string): Promise<KeyState | undefined> {
    const start = performance.now();
    const key = await unlessAbsent(this.ledger.key(id));
    if (key) this.keys.set(id, key, { start });
    else this.keys.delete(id);
    return key;
  }

  /** As PEM. */
  readonly resolveKey = async (id: string): Promise<string> => {
    const key = await this.resolveKeyRecord(id);
    if (!key) throw new this.errorClass('INVALID_PROOF', 'the key is not registered');
    return `-----BEGIN PUBLIC KEY-----\n${SPKI_PREFIX}${toBase64(publicKeyOf(key))}\n-----END PUBLIC KEY-----\n`;
  };

  /** A retired key is judged by the time of the proof. Without `context`, the proof is taken to be made now. */
  readonly authorizeVerificationMethod = async (
    identity: string,
    id: string,
    context?: ProofContext,
  ): Promise<boolean> => {
    const key = await this.resolveKeyRecord(id);
    if (key?.controller !== identity) return false;
    const receivedAt = new Date(context?.verificationTime ?? Date.now()).getTime();
    const signedAt = new Date(context?.proofCreatedAt ?? receivedAt).getTime();
    return !keyUseFault(key, { to: 'rely', purpose: context?.purpose, signedAt, receivedAt });
  };

  /**
   * Asks the ledger now. Anything but `NOT_REVOKED` counts as revoked, and so does a revocation that is due by `at`.
   * Given the chain, it asks once, for its last Mandate.
   */
  async isRevoked(objectRef: string, at?: Date, held?: HeldChain): Promise<boolean> {
    if (held && objectRef !== held.mandates.at(-1)?.id) return false;
    const statement = await this.ledger.status(objectRef);
    if (held) assertAbout(statement, held);
    if (held && statement.supersededBy) this.superseded.set(held.decision.id, true);
    const { status, revocation } = statement;
    if (status !== 'NOT_REVOKED') return true;
    // Under NOT_REVOKED, `revocation` is a scheduled one that was still to come by the ledger's clock.
    return at !== undefined && revocation !== undefined && isDue(revocation, at.getTime());
  }

  /**
   * Refuses an envelope that the ledger could never record. An action must not run if its evidence would be lost.
   *
   * @example
   * await resolver.checkRecordable(envelope); // before verifying it
   */
  async checkRecordable(envelope: unknown): Promise<void> {
    for (const { refusal, name } of admissionFaultsOf(envelope)) {
      // An overlong id is allowed if the log already holds it. Status is asked by POST, so it works for ids too long for a URL.
      if (name === undefined || (await this.ledger.status(name)).status === 'UNKNOWN')
        throw new this.errorClass(
          'MALFORMED_ENVELOPE',
          `the ledger could not record the envelope: ${refusal.message}`,
        );
    }
  }

  /**
   * Throws unless the ledger would take this Receipt. An action must not run if it would not.
   *
   * @example
   * await resolver.checkReceipt(receipt); // before acting on it
   */
  async checkReceipt(signed: Receipt | ForeignRecord): Promise<void> {
    const receipt = signed as Receipt;
    const { verificationMethod, createdAt } = receipt.proof;
    const key = new OwnKey(this.ledger, { controller: receipt.verifier, verificationMethod });
    await key.checkMaySign(new Date(createdAt));
    await key.checkReceipt(receipt);
  }

  forgetKey(id: string): void {
    this.keys.delete(id);
  }

  /** Renews a key that is in use well before it expires, so that an outage does not begin with the cache about to run out. */
  private renewKey(id: string): void {
    if (this.renewing.has(id)) return;
    this.renewing.set(id, true);
    // If this fails, the cached key expires as it would have, and the action that then needs it reports the cause.
    this.fetchKey(id).catch(() => undefined);
  }

  private async resolve<T extends Mandate | Decision>(id: string, type: T['type']): Promise<T> {
    if (!this.objects.has(id)) {
      const {
        decision,
        mandates = [],
        keys = [],
        status,
      } = (await unlessAbsent(this.ledger.chain(id))) ?? {};
      for (const object of decision ? [decision, ...mandates] : mandates)
        this.objects.set(object.id, object, { size: 2 * JSON.stringify(object).length });
      for (const key of keys) this.keys.set(key.verificationMethod, key);
      if (decision && status?.supersededBy) this.superseded.set(decision.id, true);
    }
    const object = this.objects.get(id);
    if (object?.type !== type)
      throw new this.errorClass('OBJECT_NOT_FOUND', `the ledger shows no ${type} with that id`);
    return object as T;
  }
}

/** Gives `undefined` for a 404, and for an id that is too long or malformed to go into a URL. */
const unlessAbsent = <T>(answer: Promise<T>): Promise<T | undefined> =>
  answer.catch((error: unknown) => {
    if (error instanceof URIError || (error instanceof LedgerError && [404, 414, 431].includes(error.status)))
      return undefined;
    throw error;
  });
