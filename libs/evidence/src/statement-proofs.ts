import { checkProof, createProof, cut, Refusal, type Proof } from '#hacp';
import type { Sign, VerifySignature } from '#signature';
import { parseNote, signCheckpoint, signNote, type Checkpoint, type TreeHead, type VerifierKey } from '#tlog';

/** The ledger's key, as its server holds it. */
export interface LedgerSigner {
  key: VerifierKey;
  sign: Sign;
  /** Between a handover and its end: the new key, which signs everything too. */
  next?: { key: VerifierKey; sign: Sign };
}

/** What a statement of any type has. */
export interface Signed {
  type: string;
  proof: Proof;
  nextProof?: Proof;
}

export async function signStatement<const T extends { type: string }>(
  members: T,
  signer: LedgerSigner,
  at: Date,
): Promise<{ v: 1 } & T & { proof: Proof; nextProof?: Proof }> {
  const prove = (payload: object, { key, sign }: LedgerSigner) =>
    createProof(payload, purposeOf(members), { verificationMethod: methodOf(key), sign }, at);
  const content = { v: 1 as const, ...members };
  // `proof` covers `nextProof`, so a verifier that knows nothing of rotations takes it for one more member.
  const payload = signer.next ? { ...content, nextProof: await prove(content, signer.next) } : content;
  return { ...payload, proof: await prove(payload, signer) };
}

/** Signs a checkpoint with the ledger's key and, during a rotation, with the new key after it. */
export async function signLedgerCheckpoint(
  head: TreeHead,
  { key, sign, next }: LedgerSigner,
): Promise<Checkpoint> {
  const checkpoint = await signCheckpoint(head, key, sign);
  if (!next) return checkpoint;
  const { text } = parseNote(checkpoint.note);
  const line = (await signNote(text, next.key, next.sign)).slice(text.length + 1);
  return { ...checkpoint, note: checkpoint.note + line };
}

/** Gives those of the keys that have signed a statement, the old one first. A bad signature by any of them refuses it. */
export async function checkProofs(
  statement: Signed,
  keys: readonly VerifierKey[],
  verify: VerifySignature,
): Promise<VerifierKey[]> {
  const signers: VerifierKey[] = [];
  const check = async (payload: object, proof: Proof) => {
    const key = keys.find((candidate) => methodOf(candidate) === proof.verificationMethod);
    if (!key) return;
    if (!(await checkProof(payload, proof, purposeOf(statement), key.publicKey, verify))) {
      throw new Refusal(
        'STATEMENT_SIGNATURE_INVALID',
        `the signature does not match the ${cut(statement.type)} statement`,
      );
    }
    signers.push(key);
  };
  const { proof, ...payload } = statement;
  await check(payload, proof);
  if (payload.nextProof) await check({ ...payload, nextProof: undefined }, payload.nextProof);
  return signers;
}

/** How a proof names a key. */
export const methodOf = ({ name, id }: Pick<VerifierKey, 'name' | 'id'>): string => `${name}+${id}`;
const purposeOf = ({ type }: { type: string }): string => `hacp-ledger:${type}`;
