import { Injectable } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { LRUCache } from 'lru-cache';
import { CALL_SKEW_MS, credentialsOf, isCallSigned, type Credentials } from '#approvals';
import { LedgerClient, LedgerError } from '#client';
import { verifySignature } from '#ed25519';
import { keyUseFault, publicKeyOf, quote, type AnyErrorCode, type Refusal } from '#hacp';
import { isOverlongId, type KeyState, type VouchedKey } from '#rules';
import { Addresses, ConcurrencyLimit, HttpRefusal } from '#service';
import { requireStorable } from '../store/identity.js';
import { UnsignedBodies } from './unsigned-bodies.js';

/** How long a key can still read after it is compromised. It can change nothing in that time. */
const CACHE_MS = 2000;

/** A call whose signature has been checked. */
export interface SignedCall {
  /** The controller of the key. */
  person: string;
  key: KeyState;
  /** The body that the signature covers. Give it to `checkAs` or `parseAs`. */
  body: unknown;
}

/** Checks the calls that people sign. */
@Injectable()
export class SignedCalls {
  private readonly bodies = new UnsignedBodies();
  private readonly lookUps = new ConcurrencyLimit(2000, 'key checks');
  private readonly keys = new LRUCache<string, KeyState>({
    max: 20_000,
    ttl: CACHE_MS,
    ignoreFetchAbort: true,
    fetchMethod: (id) => this.lookUp(id),
  });

  constructor(
    private readonly ledger: LedgerClient,
    private readonly addresses: Addresses,
  ) {}

  /** For a call by a key that stands in the ledger. */
  async check(request: FastifyRequest): Promise<SignedCall> {
    const credentials = this.credentialsIn(request);
    const id = credentials.proof.verificationMethod;
    const isRead = request.method !== 'POST';
    // A body can be sent slowly, so the key's standing is asked for only once all of it is here.
    const body = isRead ? undefined : await this.bodies.read(request);
    const key = await (isRead ? this.keys.forceFetch(id) : this.lookUp(id));
    await requireSignature(request, credentials, body, key);
    requireStanding(key);
    requireStorable(key.controller, "the key's controller", 'FORBIDDEN');
    return { person: key.controller, key, body };
  }

  /** For a call by a key that the ledger need not know. `body` is the request's, as parsed by `parseJson`. */
  async checkAgainst(request: FastifyRequest, body: unknown, key: VouchedKey): Promise<void> {
    await requireSignature(request, this.credentialsIn(request), body, key);
  }

  /** For the end of a long wait: refuses if the key no longer stands. */
  async checkAgain({ key }: SignedCall): Promise<void> {
    requireStanding(await this.keys.forceFetch(key.verificationMethod));
  }

  private credentialsIn({ headers }: FastifyRequest): Credentials {
    const credentials = credentialsOf(headers.authorization);
    const { origin, proof } = credentials;
    if (!this.addresses.isOwn(origin))
      throw unauthenticated(
        `the call is signed for ${quote(origin)}, and this service's public URL is ${this.addresses.publicUrl}`,
      );
    if (!(Math.abs(Date.now() - Date.parse(proof.createdAt)) <= CALL_SKEW_MS))
      throw unauthenticated(
        `the call's time is over ${CALL_SKEW_MS / 60_000} minutes from the service's: check your device's clock`,
      );
    return credentials;
  }

  private async lookUp(id: string): Promise<KeyState> {
    const unknown = () =>
      unauthenticated(`the key ${quote(id)} is not registered, or has yet to be admitted`, 'UNKNOWN_KEY');
    if (isOverlongId(id) || /\p{Cs}/u.test(id)) throw unknown();
    try {
      return await this.lookUps.hold(() => this.ledger.key(id));
    } catch (error) {
      throw error instanceof LedgerError && error.code === 'NOT_FOUND' ? unknown() : error;
    }
  }
}

async function requireSignature(
  { method, url: target }: FastifyRequest,
  credentials: Credentials,
  json: unknown,
  key: VouchedKey,
): Promise<void> {
  const isSigned =
    credentials.proof.verificationMethod === key.verificationMethod &&
    (await isCallSigned(credentials, { method, target, json }, publicKeyOf(key), verifySignature));
  if (!isSigned) throw unauthenticated('the signature does not match this call');
}

/** Judged by the service's clock, since whoever holds a retired key can backdate a call. */
function requireStanding(key: KeyState): void {
  const fault = keyUseFault(key, { to: 'rely', signedAt: Date.now() });
  if (fault) throw unauthenticated(fault.message, fault.code);
}

/** A fault of the key itself has its own code, since the person must then do something other than try again. */
const unauthenticated = (why: string, code: AnyErrorCode = 'UNAUTHENTICATED'): Refusal =>
  new HttpRefusal(code, why, { status: 401 });
