import { z } from 'zod';
import { checkAs, checkProof, createProof, Proof, quote, Refusal } from '#hacp';
import type { Sign, VerifySignature } from '#signature';
import type { VerifierKey } from '#tlog';

/** The ledger's key, as its server holds it. */
export interface LedgerSigner {
  key: VerifierKey;
  sign: Sign;
}

/** Whom a verifier believes. The keys come from its caller, never from the evidence. */
export interface Trust {
  keys: readonly VerifierKey[];
  verify: VerifySignature;
}

export const statementSchema = <T extends string, M extends z.ZodRawShape>(type: T, members: M) =>
  z.object({ v: z.literal(1), type: z.literal(type), ...members, proof: Proof });

export async function signStatement<const T extends { type: string }>(
  members: T,
  { key, sign }: LedgerSigner,
  at: Date,
): Promise<{ v: 1 } & T & { proof: Proof }> {
  const payload = { v: 1 as const, ...members };
  const proof = await createProof(
    payload,
    purposeOf(members),
    { verificationMethod: methodOf(key), sign },
    at,
  );
  return { ...payload, proof };
}

/** Checks a statement's shape and signature. Members that this release does not know are signed and kept. */
export async function openStatement<T extends { type: string; proof: Proof }>(
  schema: z.ZodType<T>,
  value: unknown,
  { keys, verify }: Trust,
): Promise<T> {
  const statement = checkAs(schema, value, 'STATEMENT_MALFORMED');
  const { proof, ...payload } = statement;
  const key = keys.find((candidate) => methodOf(candidate) === proof.verificationMethod);
  if (!key) {
    throw new Refusal(
      'STATEMENT_KEY_UNKNOWN',
      `the ${statement.type} statement is signed by ${quote(proof.verificationMethod)}, not by a key that you gave`,
    );
  }
  if (!(await checkProof(payload, proof, purposeOf(statement), key.publicKey, verify))) {
    throw new Refusal(
      'STATEMENT_SIGNATURE_INVALID',
      `the signature does not match the ${statement.type} statement`,
    );
  }
  return statement;
}

const methodOf = (key: VerifierKey): string => `${key.name}+${key.id}`;
const purposeOf = ({ type }: { type: string }): string => `hacp-ledger:${type}`;
