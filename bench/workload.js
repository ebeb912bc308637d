// Signed records, made on every core and kept as NDJSON files between runs.
import { createHash, createPrivateKey } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { isMainThread, Worker, workerData } from 'node:worker_threads';
import {
  attestDecision,
  createEnvelope,
  createRevocation,
  delegateMandate,
  digestOf,
  issueMandate,
  newHeader,
  proposeDecision,
  signRecord,
} from '#hacp';
import { keyPair } from '#key-pair';
import { jwkOf } from '#rules';

const FOLDER = '.services/workload';
const AUDIENCE = 'https://air.example';
const PKCS8_ED25519 = Buffer.from('302e020100300506032b657004220420', 'hex');

/** Records in each file. */
export const PART = 5000;
/** Envelopes are spread over this many chains. */
const ACTIVE_CHAINS = 500;

const [alice, agent, airline] = ['alice', 'agent', 'airline'].map((name) => {
  const key = Buffer.concat([PKCS8_ED25519, createHash('sha256').update(name).digest()]);
  const { publicKey, sign } = keyPair(createPrivateKey({ key, format: 'der', type: 'pkcs8' }));
  const controller = `did:web:${name}.example`;
  return { controller, verificationMethod: `${controller}#1`, publicKeyJwk: jwkOf(publicKey), sign };
});

export const keys = [alice, agent, airline].map(({ controller, verificationMethod, publicKeyJwk }) => ({
  controller,
  verificationMethod,
  publicKeyJwk,
}));

/** A Decision and three Mandates, the last of which has the id `leaf-n`. */
export async function chain(n) {
  const terms = {
    subject: agent.controller,
    audience: [AUDIENCE],
    validFrom: '2020-01-01T00:00:00.000Z',
    notAfter: '2099-01-01T00:00:00.000Z',
  };
  const proposal = proposeDecision({
    principal: { id: alice.controller, type: 'HUMAN' },
    intent: { type: 'flight.book', statement: 'Book a flight.' },
    constraints: { maxAmount: { currency: 'USD', value: '600.00' } },
  });
  const decision = await attestDecision(
    proposal,
    { method: 'DIRECT_CONFIRMATION', assuranceLevel: 'HACP_L2' },
    alice,
  );
  const root = await issueMandate(decision, { ...terms, maxDelegationDepth: 2 }, alice);
  const middle = await delegateMandate(root, { ...terms, maxDelegationDepth: 1 }, agent);
  return [decision, root, middle, await delegateMandate(middle, { ...terms, id: `leaf-${n}` }, agent)];
}

/** Ends chain n. */
export const revocation = (n) =>
  createRevocation({ issuer: alice.controller, objectRef: `leaf-${n}`, reason: 'No longer wanted.' }, alice);

function allow(actionDigest, mandateRef, evaluatedAt = new Date().toISOString()) {
  const reasonCodes = [
    'DECISION_ATTESTATION_VALID',
    'AGENT_IDENTITY_BOUND',
    'MANDATE_CHAIN_VALID',
    'INTENT_MATCH',
    'WITHIN_SCOPE',
  ];
  const verdict = { verifier: airline.controller, verdict: 'ALLOW', policyVersion: 'bench@1', reasonCodes };
  return signRecord({ ...newHeader('receipt'), ...verdict, actionDigest, mandateRef, evaluatedAt }, airline);
}

async function action(n) {
  const action = {
    type: 'flight.book',
    target: `${AUDIENCE}/flights/UA123`,
    parameters: { amount: { currency: 'USD', value: '1.00' } },
  };
  const envelope = await createEnvelope(
    { id: `leaf-${n % ACTIVE_CHAINS}`, subject: agent.controller },
    { action },
    agent,
  );
  return [envelope, await allow(digestOf(envelope), envelope.mandateRef, envelope.createdAt)];
}

/** How many records the nth item of each kind has, and how to make them. */
const KINDS = {
  chains: [4, chain],
  actions: [2, action],
  receipts: [1, async (n) => [await allow(digestOf(n), `leaf-${n % ACTIVE_CHAINS}`)]],
  revocations: [1, async (n) => [await revocation(n)]],
};

const fileOf = (kind, part) => `${FOLDER}/${kind}-${part}.ndjson`;

/** The files that hold at least this many chains, actions, receipts or revocations. */
export async function workload(kind, count) {
  const parts = Array.from({ length: Math.ceil((count * KINDS[kind][0]) / PART) }, (_, part) => part);
  const missing = parts.filter((part) => !existsSync(fileOf(kind, part)));
  const threads = Math.min(missing.length, availableParallelism());
  mkdirSync(FOLDER, { recursive: true });
  await Promise.all(
    Array.from({ length: threads }, (_, thread) => {
      const workerData = { kind, parts: missing.filter((_, i) => i % threads === thread) };
      return once(new Worker(new URL(import.meta.url), { workerData }), 'exit');
    }),
  );
  return parts.map((part) => fileOf(kind, part));
}

for (const part of isMainThread ? [] : workerData.parts) {
  const [width, make] = KINDS[workerData.kind];
  let text = '';
  for (let n = (part * PART) / width; n < ((part + 1) * PART) / width; n++)
    for (const record of await make(n)) text += `${JSON.stringify(record)}\n`;
  const file = fileOf(workerData.kind, part);
  writeFileSync(`${file}.part`, text);
  renameSync(`${file}.part`, file);
}
