import { z } from 'zod';
import { checkAs, cut, isObject, Proof, quote, Refusal } from '#hacp';
import { MAX_ROTATION_STEPS } from '#rules';
import type { Claim } from './key-history.js';
import { checkProofs, type Signed } from './statement-proofs.js';
import { formatTooNew } from './too-new.js';
import { findSigner, type Trust } from './trust.js';

export { signStatement, type LedgerSigner } from './statement-proofs.js';
export type { Trust } from './trust.js';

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
 * type or value that it does not know is `FORMAT_TOO_NEW`, once the signature has proved good. With `current`, a key that has
 * ended does not count, whatever size and time the statement claims.
 */
export async function openStatement<T extends { type: string; proof: Proof }>(
  schema: z.ZodType<T>,
  value: unknown,
  trust: Trust,
  { current }: Pick<Claim, 'current'> = {},
): Promise<T> {
  const { error } = schema.safeParse(value);
  const rotations = rotationsIn(schema, value);
  if (!error) return checkSigned(value as T, trust, { current, rotations });
  const { data: any } = AnyStatement.safeParse(value);
  const isOfNewVersion = any && !(any.v === 1 && KNOWN_TYPES.includes(any.type));
  // A list of values may have grown, such as the kinds of entry or the causes of a revocation.
  const hasNewValues = error.issues.every(({ code, path }) => code === 'invalid_value' && path[0] !== 'type');
  if (!any || !(isOfNewVersion || hasNewValues)) return checkAs(schema, value, 'STATEMENT_MALFORMED');
  await checkSigned(value as typeof any, trust, { current, rotations });
  const what = isOfNewVersion ? `of version ${any.v}` : `with a value of ${error.issues[0]?.path.join('.')}`;
  throw formatTooNew(`a ${quote(any.type)} statement ${what}`);
}

/**
 * The steps that a statement lists, if its format has that member. Anyone may staple a status, so one that could bring
 * steps would let the thief of an ended key stop any receiver with a rival handover.
 */
function rotationsIn(schema: z.ZodType, value: unknown): unknown[] | undefined {
  if (!isObject(value) || !Array.isArray(value.rotations)) return undefined;
  const isListed = schema instanceof z.ZodObject && 'rotations' in schema.shape;
  return isListed ? value.rotations.slice(0, MAX_ROTATION_STEPS) : undefined;
}

async function checkSigned<T extends Signed>(
  statement: T,
  trust: Trust,
  { current, rotations }: Pick<Claim, 'current'> & { rotations?: unknown[] },
): Promise<T> {
  const { proof, nextProof, size, asOf } = statement as T & Claim;
  const { history, signer } = await findSigner(
    {
      named: [proof, ...(nextProof ? [nextProof] : [])].map(({ verificationMethod }) => verificationMethod),
      rotations,
      signersAmong: (keys) => checkProofs(statement, keys, trust.verify),
    },
    trust,
  );
  if (!signer) {
    throw new Refusal(
      'STATEMENT_KEY_UNKNOWN',
      `the ${cut(statement.type)} statement is signed by ${quote(proof.verificationMethod)}, not by a key that you gave`,
    );
  }
  history.check(signer, { size, asOf, current });
  return statement;
}
