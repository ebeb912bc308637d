import { LRUCache } from 'lru-cache';
import { toBase64 } from '#bytes';
import { LedgerError, type LedgerClient } from '#client';
import { verifySignature } from '#ed25519';
import { assertAbout, type HeldChain } from '#evidence';
import { publicKeyOf, Refusal, type Decision, type Mandate } from '#hacp';
import type { KeyState } from '#rules';

/** RFC 8410 §4: the base64 of what precedes an Ed25519 key in SubjectPublicKeyInfo. */
const SPKI_PREFIX = 'MCowBQYDK2VwAyEA';

/**
 * Looks up Mandates, Decisions, keys and status in the ledger. Its functions fit the reference SDK's options of the
 * same names, and it is a revocation resolver itself. The token needs the roles `reader` and `status`.
 *
 * @example
 * const { resolveMandate, resolveDecision, resolveKey, authorizeVerificationMethod } = new LedgerResolver(ledger);
 */
export class LedgerResolver {
  /** What an id stands for in the log never changes. */
  private readonly objects = new LRUCache<string, Mandate | Decision>({ maxSize: 32 * 1024 * 1024 });
  private readonly superseded = new LRUCache<string, true>({ max: 10_000 });
  private readonly keys: LRUCache<string, KeyState>;

  /** `keyMaxAgeMs` is how long a key's retirement or compromise may go unnoticed here. */
  constructor(
    private readonly ledger: LedgerClient,
    { keyMaxAgeMs = 1000 } = {},
  ) {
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

  readonly resolveMandate = (id: string): Promise<Mandate> => this.resolve(id, 'mandate');
  readonly resolveDecision = (id: string): Promise<Decision> => this.resolve(id, 'decision');

  readonly resolveKeyRecord = async (id: string): Promise<KeyState | undefined> => {
    const cached = this.keys.get(id);
    if (cached) return cached;
    const key = await unlessAbsent(this.ledger.key(id));
    if (key) this.keys.set(id, key);
    return key;
  };

  /** As PEM. */
  readonly resolveKey = async (id: string): Promise<string> => {
    const key = await this.resolveKeyRecord(id);
    if (!key) throw new Refusal('INVALID_PROOF', 'the key is not registered');
    return `-----BEGIN PUBLIC KEY-----\n${SPKI_PREFIX}${toBase64(publicKeyOf(key))}\n-----END PUBLIC KEY-----\n`;
  };

  /** The SDK does not say when a proof was made, so a retired key is refused outright. */
  readonly authorizeVerificationMethod = async (identity: string, id: string): Promise<boolean> => {
    const key = await this.resolveKeyRecord(id);
    return (
      key?.controller === identity &&
      !key.compromisedSince &&
      !(key.retiredAt && Date.parse(key.retiredAt) <= Date.now())
    );
  };

  /** Asks the ledger now. Anything but `NOT_REVOKED` counts as revoked. Given the chain, it asks once, for its last Mandate. */
  async isRevoked(objectRef: string, _at?: Date, held?: HeldChain): Promise<boolean> {
    if (held && objectRef !== held.mandates.at(-1)?.id) return false;
    const statement = await this.ledger.status(objectRef);
    if (held) assertAbout(statement, held);
    if (held && statement.supersededBy) this.superseded.set(held.decision.id, true);
    return statement.status !== 'NOT_REVOKED';
  }

  forgetKey(id: string): void {
    this.keys.delete(id);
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
      throw new Refusal('OBJECT_NOT_FOUND', `the ledger shows no ${type} with that id`);
    return object as T;
  }
}

/** An id that no URL can hold is as good as absent. */
const unlessAbsent = <T>(answer: Promise<T>): Promise<T | undefined> =>
  answer.catch((error: unknown) => {
    if (error instanceof URIError || (error instanceof LedgerError && [404, 431].includes(error.status)))
      return undefined;
    throw error;
  });
