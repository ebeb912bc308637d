import type { KeyObject } from 'node:crypto';
import { workerData } from 'piscina';
import { signStatement } from '#evidence';
import type { Proof } from '#hacp';
import { keyPair } from '#key-pair';
import type { VerifierKey } from '#tlog';

export interface SigningTask {
  /** The members of each statement. */
  statements: { type: string }[];
  signedAt: Date;
}

const { key, privateKey } = workerData as { key: VerifierKey; privateKey: KeyObject };
const signer = { key, sign: keyPair(privateKey).sign };

export default async function prove({ statements, signedAt }: SigningTask): Promise<Proof[]> {
  const proofs: Proof[] = [];
  for (const members of statements) proofs.push((await signStatement(members, signer, signedAt)).proof);
  return proofs;
}
