import { createPublicKey } from 'node:crypto';
import { z } from 'zod';
import type { LedgerClient } from '#client';
import {
  checkAs,
  quote,
  Receipt,
  Refusal,
  verifyReceipt,
  type ActionEnvelope,
  type VerificationKey,
} from '#hacp';
import { PublicKeyJwk } from '#rules';
import { keysOf } from './authority.js';

const Discovery = z.looseObject({
  verifier: z.string(),
  audience: z.string(),
  verificationMethods: z.array(
    z.looseObject({
      id: z.string(),
      controller: z.string(),
      publicKeyJwk: z.unknown().optional(),
      publicKeyPem: z.string().optional(),
    }),
  ),
});

interface Expected {
  envelope: ActionEnvelope;
  audience: string;
  ledger: LedgerClient;
  /** Fetches the receiver's `/.well-known/hacp.json`. */
  discover: () => Promise<unknown>;
}

/** Gives a Receipt only if it is about this envelope, and signed by the receiver that answers for this audience. */
export async function checkReceipt(
  value: unknown,
  { envelope, audience, ledger, discover }: Expected,
): Promise<Receipt> {
  const { verifier, proof, mandateRef } = checkAs(Receipt, value, 'MALFORMED_RECORD');
  const { resolveKeyRecord, verify } = keysOf(ledger);
  const registered = await resolveKeyRecord(proof.verificationMethod);
  let key: VerificationKey | undefined = registered;
  if (registered?.audiences?.length) {
    if (!registered.audiences.includes(audience)) throw notTheirs(verifier, audience);
  } else if (registered?.controller !== audience) {
    // The ledger does not say whose audience it is, so the receiver's own address has to.
    const published = publishedKey(await discover(), audience, verifier, proof.verificationMethod);
    if (!published || (registered && registered.publicKeyJwk.x !== published.publicKeyJwk.x))
      throw notTheirs(verifier, audience);
    key ??= published;
  }
  const receipt = await verifyReceipt(value, { envelope, verify, resolveKeyRecord: () => key });
  if (mandateRef !== envelope.mandateRef)
    throw new Refusal('RECEIPT_MISMATCH', 'the Receipt names another Mandate');
  return receipt;
}

function publishedKey(
  json: unknown,
  audience: string,
  verifier: string,
  id: string,
): VerificationKey | undefined {
  const { data: document } = Discovery.safeParse(json);
  if (document?.audience !== audience || document.verifier !== verifier) return undefined;
  const method = document.verificationMethods.find((each) => each.id === id);
  const { data: publicKeyJwk } = PublicKeyJwk.safeParse(
    method?.publicKeyPem
      ? createPublicKey(method.publicKeyPem).export({ format: 'jwk' })
      : method?.publicKeyJwk,
  );
  return method && publicKeyJwk && { verificationMethod: id, controller: method.controller, publicKeyJwk };
}

const notTheirs = (verifier: string, audience: string): Refusal =>
  new Refusal(
    'SIGNER_NOT_AUTHORIZED',
    `the Receipt is signed as ${quote(verifier)}, with a key that is neither registered for ${quote(audience)} nor published there`,
  );
