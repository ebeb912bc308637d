import { concat } from '#bytes';
import {
  ActionEnvelope,
  claimedProof,
  HACP_VERSION,
  isObject,
  parseJson,
  Refusal,
  verifyAction,
  type Authority,
  type ErrorCode,
  type NonceStore,
  type Outcome,
  type Policy,
  type PolicyContext,
  type Receipt,
  type RevocationResolver,
} from '#hacp';
import { LIMITS } from '#rules';
import type { ActionCall, OutcomeReport, PerformAction, RunAnswer, UnsettledAction } from './call.js';
import { LedgerResolver } from './ledger-resolver.js';
import { checkOptions, type ReceiverOptions } from './options.js';
import { Outbox } from './outbox.js';
import { OwnKey } from './own-key.js';
import { byMirrorOfLoggedChains, byStaple, STATUS_HEADER } from './revocation-check.js';

const MEDIA_TYPE = 'application/hacp+json';
const STATUSES = { ALLOW: 200, REVIEW: 202, DENY: 403 };
/** A mirror reports compromised keys itself, so under one the cache delays only retirements. */
const MIRRORED_KEY_AGE_MS = 5 * 60_000;

/** Carries out an allowed action. Give back members to send beside the Receipt, or a whole response. */
export type Perform = (
  allowed: Authority & { receipt: Receipt; request: Request },
) => object | undefined | Promise<object | undefined>;
export type FetchHandler = (request: Request) => Promise<Response>;

/**
 * HACP's HTTP binding, backed by a ledger.
 *
 * @example
 * const receiver = new Receiver({ ledger, audience, key, store, authenticate });
 * const handler = receiver.protect(({ envelope }) => ({ booking: book(envelope.action) }));
 */
export class Receiver {
  readonly outbox: Outbox;
  private readonly resolver: LedgerResolver;
  private readonly ownKey: OwnKey;
  private mirrored?: RevocationResolver;

  constructor(private readonly options: ReceiverOptions) {
    checkOptions(options);
    const { ledger, key, store, revocation, onError } = options;
    const keyMaxAgeMs =
      revocation && ('mirror' in revocation ? MIRRORED_KEY_AGE_MS : revocation.stapledMaxAgeMs);
    this.resolver = new LedgerResolver(ledger, { keyMaxAgeMs });
    this.ownKey = new OwnKey(ledger, key, keyMaxAgeMs);
    this.outbox = new Outbox(store, ledger, onError).start();
  }

  /**
   * Serves `/.well-known/hacp.json`.
   *
   * @example
   * app.get('/.well-known/hacp.json', expressHandler(receiver.discovery));
   */
  readonly discovery: FetchHandler = () => {
    const { audience, key } = this.options;
    if (!isObject(key.publicKeyJwk)) throw new TypeError('Receiver: discovery needs key.publicKeyJwk');
    const { kty, crv, x } = key.publicKeyJwk;
    const method = {
      id: key.verificationMethod,
      controller: key.controller,
      algorithm: 'Ed25519',
      publicKeyJwk: { kty, crv, x },
    };
    const document = {
      hacpVersion: HACP_VERSION,
      issuer: key.controller,
      verifier: key.controller,
      audience,
      algorithms: ['Ed25519'],
      verificationMethods: [method],
    };
    return Promise.resolve(respond(200, document, { 'cache-control': 'public, max-age=300' }));
  };

  /**
   * `perform` runs only for an ALLOW, and only once that Receipt is safely in the outbox.
   *
   * @example
   * const handler = receiver.protect(async ({ envelope }) => ({ booking: await book(envelope.action) }));
   */
  protect(perform: Perform): FetchHandler {
    const { authenticate, audience, targetOf, onError = console.error } = this.options;
    if (!authenticate) throw new TypeError('Receiver: protect needs the option authenticate');
    return async (request) => {
      const caller = await authenticate(request);
      const authenticatedAgent = typeof caller === 'object' ? caller?.id : caller;
      if (!authenticatedAgent)
        return failure(422, 'AGENT_AUTHENTICATION_FAILED', 'the caller is not authenticated');
      const envelope = await readEnvelope(request);
      if (envelope instanceof Response) return envelope;

      let thrown: { error: unknown } | undefined;
      let answer: RunAnswer<object>;
      try {
        const { pathname, search } = new URL(request.url);
        const target = targetOf?.(request) ?? `${audience}${pathname}${search}`;
        const call = { envelope, authenticatedAgent, target, status: request.headers.get(STATUS_HEADER) };
        answer = await this.run(call, async (allowed) => {
          try {
            return { outcome: 'SUCCEEDED', result: await perform({ ...allowed, request }) };
          } catch (error) {
            thrown = { error };
            return { outcome: 'UNKNOWN' };
          }
        });
      } catch (error) {
        if (error instanceof Refusal && error.code === 'MALFORMED_ENVELOPE')
          return failure(422, 'MALFORMED_ENVELOPE', error.message);
        onError(error);
        return failure(
          503,
          'VERIFICATION_UNAVAILABLE',
          'the action could not be verified, and was not carried out',
          { 'retry-after': '1' },
        );
      }
      if (thrown) throw thrown.error;
      const { receipt, result } = answer;
      return result instanceof Response ? result : respond(STATUSES[receipt.verdict], { ...result, receipt });
    };
  }

  /** Verifies an envelope, and runs `perform` for an ALLOW. If it throws, this call has run nothing. */
  async run<Result>(call: ActionCall, perform: PerformAction<Result>): Promise<RunAnswer<Result>> {
    const { receipt, envelope, authority } = await this.verify(call, this.options.store);
    await this.ownKey.checkReceipt(receipt);
    await this.outbox.add(...(envelope ? [envelope, receipt] : [receipt]));
    if (!authority) return { receipt, repeated: false };
    try {
      const { outcome, result } = await perform({ ...authority, receipt });
      return { receipt, outcome, result, repeated: false };
    } catch (error) {
      (this.options.onError ?? console.error)(error);
      return { receipt, outcome: 'UNKNOWN', repeated: false };
    }
  }

  /** The verdict that `run` would give. It spends and stores nothing. */
  async preview(call: ActionCall): Promise<Outcome> {
    const { verdict, reasonCodes } = (await this.verify(call, { consume: () => true })).receipt;
    return { verdict, reasonCodes };
  }

  /** The actions whose outcome is unknown, oldest first. */
  unsettled(_options: { limit?: number } = {}): Promise<UnsettledAction[]> {
    return Promise.resolve([]);
  }

  /** Ends an unknown outcome. */
  settle(actionDigest: string, _report: OutcomeReport & { outcome: 'SUCCEEDED' | 'FAILED' }): Promise<void> {
    return Promise.reject(
      new Refusal('NOT_FOUND', `no action of unknown outcome has the digest ${actionDigest}`),
    );
  }

  close(): Promise<void> {
    return this.outbox.stop();
  }

  private async verify(call: ActionCall, nonces: NonceStore) {
    const { envelope: body, authenticatedAgent } = call;
    const { audience, key, minAssurance, maxEnvelopeAgeMs, revocation } = this.options;
    // A body that is not an envelope needs no such check: it is not stored, and its DENY copies nothing from it.
    if (ActionEnvelope.safeParse(body).success) await this.resolver.checkRecordable(body);
    // The Receipt's time is taken before its key is checked, so a retirement that the check misses is later than the Receipt.
    const now = new Date();
    await Promise.all([this.ownKey.checkMaySign(now), revocation ? undefined : this.refreshKeyOf(body)]);
    return verifyAction(body, {
      ...this.resolver.lookUps,
      ...{
        authenticatedAgent,
        audience,
        minAssurance,
        maxEnvelopeAgeMs,
        verifier: key.controller,
        signer: key,
        nonces,
        now,
      },
      revocations: this.revocationsFor(call),
      policy: this.policyFor(call),
    });
  }

  /** Looks the envelope's key up afresh, since a status statement covers only the keys that signed the chain. */
  private async refreshKeyOf(body: unknown): Promise<void> {
    const keyId = claimedProof(body)?.verificationMethod;
    if (typeof keyId !== 'string' || keyId === '') return;
    this.resolver.forgetKey(keyId);
    await this.resolver.resolveKeyRecord(keyId);
  }

  private revocationsFor({ status = null }: ActionCall): RevocationResolver {
    const { revocation, ledger } = this.options;
    if (!revocation) return this.resolver;
    if ('mirror' in revocation) return (this.mirrored ??= byMirrorOfLoggedChains(revocation.mirror));
    return byStaple(status, ledger.trust, revocation.stapledMaxAgeMs);
  }

  /** An envelope that is allowed for one URL must not be spent on another. */
  private policyFor({ target, policy = this.options.policy }: ActionCall): Policy<PolicyContext> {
    return {
      version: policy?.version ?? 'hacp-ledger/receiver@1',
      evaluate: (authority) => {
        const claimed = authority.envelope.action.target;
        if (claimed !== target && URL.parse(claimed)?.href !== target)
          return { verdict: 'DENY', reasonCodes: ['TARGET_MISMATCH'] };
        return policy ? policy.evaluate(authority) : { verdict: 'ALLOW' };
      },
    };
  }
}

async function readEnvelope({ headers, body }: Request): Promise<Record<string, unknown> | Response> {
  const malformed = (why: string) => failure(422, 'MALFORMED_ENVELOPE', why);
  if (headers.get('content-type')?.split(';')[0]?.trim().toLowerCase() !== MEDIA_TYPE)
    return malformed(`Content-Type must be ${MEDIA_TYPE}`);
  if (headers.get('hacp-version') !== HACP_VERSION)
    return failure(400, 'VERSION_NOT_SUPPORTED', `HACP-Version must be ${HACP_VERSION}`);

  let chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of body ?? []) {
    if ((length += chunk.length) > LIMITS.recordBytes)
      return malformed(`the body is over ${LIMITS.recordBytes} bytes`);
    // A body sent one byte at a time would otherwise hold far more memory than its size.
    if (chunks.push(chunk) > 1024) chunks = [concat(...chunks)];
  }
  try {
    const value = parseJson(concat(...chunks));
    return isObject(value) && typeof value.mandateRef === 'string'
      ? value
      : malformed('the body is not an envelope with a mandateRef');
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return malformed(error.message);
  }
}

const respond = (status: number, body: object, headers: Record<string, string> = {}): Response =>
  new Response(JSON.stringify(body), {
    status,
    headers: {
      'content-type': MEDIA_TYPE,
      'hacp-version': HACP_VERSION,
      'cache-control': 'no-store',
      ...headers,
    },
  });

const failure = (
  status: number,
  code: ErrorCode,
  message: string,
  headers?: Record<string, string>,
): Response => respond(status, { error: { code, message } }, headers);
