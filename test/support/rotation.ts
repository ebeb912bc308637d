import { createPrivateKey } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { verifySignature } from '#ed25519';
import { keyPair } from '#key-pair';
import { openNote, parseNote, parseVerifierKey, verifierKey } from '#tlog';
import { Clock } from '../../apps/ledger/src/core/sign/clock.js';
import { checkProofs } from '../../libs/evidence/src/statement-proofs.js';

export const pemOf = (...keys) =>
  keys.map(({ privateKey }) => privateKey.export({ type: 'pkcs8', format: 'pem' })).join('');

/** The verifier key that a key pair has in a ledger's log. */
export const nameOf = ({ publicKey }, ledger) =>
  verifierKey(ledger.verifierKey.split('+')[0], publicKey).text;

/** The key pairs in a data folder. */
export const keysIn = (folder) =>
  readdirSync(folder)
    .filter((name) => name.endsWith('.pem'))
    .map((name) => keyPair(createPrivateKey(readFileSync(join(folder, name)))));

/** Which of these verifier keys have signed a checkpoint or a statement, in order. It fails on any other signature. */
export async function signersOf(evidence, keys) {
  const known = keys.map((key) => parseVerifierKey(key));
  if (typeof evidence === 'string') {
    await openNote(evidence, known, verifySignature);
    return parseNote(evidence).signatures.map(({ id }) => known.find((key) => key.id === id).text);
  }
  const signers = await checkProofs(evidence, known, verifySignature);
  expect(signers).toHaveLength(evidence.nextProof ? 2 : 1);
  return signers.map(({ text }) => text);
}

/** Everything that a replica signs is now signed by exactly these keys. */
export async function expectSignedBy(ledger, keys, id) {
  const { status, json: statement } = await ledger.http(`/v1/status/${encodeURIComponent(id)}`);
  expect(status).toBe(200);
  const lines = (await ledger.bundle())
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));
  const evidence = [
    statement,
    (await ledger.http('/log/checkpoint')).text,
    (await ledger.http('/v1/feed')).json.freshness,
    lines[0].checkpoint,
    ...lines.filter(({ type }) => type === 'status' || type === 'bundle'),
  ];
  for (const each of evidence) expect(await signersOf(each, keys)).toEqual(keys);
}

export const metric = async (ledger, name) =>
  Number(new RegExp(`^hacp_ledger_${name} (.*)$`, 'm').exec((await ledger.http('/metrics')).text)[1]);

/** A clock that is this many milliseconds ahead. */
export const clockOff = (ms) =>
  new Clock({
    wall: () => Date.now() + ms,
    steady: () => performance.now(),
    sinceBoot: () => performance.now(),
  });
