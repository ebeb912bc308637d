import { z } from 'zod';
import { checkAs, cut, Proof, quote, Refusal } from '#hacp';
import type { VerifySignature } from '#signature';
import type { VerifierKey } from '#tlog';
import { checkProofs, type Signed } from './statement-proofs.js';
import { formatTooNew } from './too-new.js';

export { signStatement, type LedgerSigner } from './statement-proofs.js';

/** Whom a verifier believes. The keys come from its caller, never from the evidence. */
export interface Trust {
  keys: readonly VerifierKey[];
  verify: VerifySignature;
}

export const statementSchema = <T extends string, M extends z.ZodRawShape>(type: T, members: M) =>
  z.object({
    v: z.literal(1),
    type: z.literal(type),
    ...members,
    nextProof: Proof.optional().describe("During a rotation of the ledger's key: by the new key"),
    proof: Proof,
  });

const KNOWN_TYPES = ['status', 'freshness', 'bundle'];

/** What a statement of any version has. */
const AnyStatement = z.object({
  v: z.int().min(1),
  type: z.string(),
  nextProof: Proof.optional(),
  proof: Proof,
});

/**
 * Checks a statement's shape and signature. Members that this release does not know are signed and kept. A version,
 * type or value that it does not know is `FORMAT_TOO_NEW`, once the signature has proved good.
 */
export async function openStatement<T extends { type: string; proof: Proof }>(
  schema: z.ZodType<T>,
  value: unknown,
  trust: Trust,
): Promise<T> {
  const { error } = schema.safeParse(value);
  if (!error) return checkSigned(value as T, trust);
  const { data: any } = AnyStatement.safeParse(value);
  const isOfNewVersion = any && !(any.v === 1 && KNOWN_TYPES.includes(any.type));
  // A list of values may have grown, such as the kinds of entry or the causes of a revocation.
  const hasNewValues = error.issues.every(({ code, path }) => code === 'invalid_value' && path[0] !== 'type');
  if (!any || !(isOfNewVersion || hasNewValues)) return checkAs(schema, value, 'STATEMENT_MALFORMED');
  await checkSigned(value as typeof any, trust);
  const what = isOfNewVersion ? `of version ${any.v}` : `with a value of ${error.issues[0]?.path.join('.')}`;
  throw formatTooNew(`a ${quote(any.type)} statement ${what}`);
}

async function checkSigned<T extends Signed>(statement: T, { keys, verify }: Trust): Promise<T> {
  if ((await checkProofs(statement, keys, verify)).length > 0) return statement;
  throw new Refusal(
    'STATEMENT_KEY_UNKNOWN',
    `the ${cut(statement.type)} statement is signed by ${quote(statement.proof.verificationMethod)}, not by a key that you gave`,
  );
}
