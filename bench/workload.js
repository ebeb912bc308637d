// Signed records, made on every core and kept as NDJSON files between runs.
import { createHash, createPrivateKey } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { isMainThread, Worker, workerData } from 'node:worker_threads';
import {
  attestDecision,
  createEnvelope,
  createReservation,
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
export const ACTIVE_CHAINS = 500;

function party(name) {
  const key = Buffer.concat([PKCS8_ED25519, createHash('sha256').update(name).digest()]);
  const { publicKey, sign } = keyPair(createPrivateKey({ key, format: 'der', type: 'pkcs8' }));
  const controller = `did:web:${name}.example`;
  return { controller, verificationMethod: `${controller}#1`, publicKeyJwk: jwkOf(publicKey), sign };
}

const cast = { alice: party('alice'), agent: party('agent'), airline: party('airline') };

const keysOf = (parties) =>
  Object.values(parties).map(({ controller, verificationMethod, publicKeyJwk }) => ({
    controller,
    verificationMethod,
    publicKeyJwk,
  }));
export const keys = keysOf(cast);

/** A Decision and three Mandates, the last of which has the id `leaf-n`. */
export async function chain(n, { alice, agent } = cast, totals = {}) {
  const terms = {
    subject: agent.controller,
    audience: [AUDIENCE],
    validFrom: '2020-01-01T00:00:00.000Z',
    notAfter: '2099-01-01T00:00:00.000Z',
  };
  const proposal = proposeDecision({
    principal: { id: alice.controller, type: 'HUMAN' },
    intent: { type: 'flight.book', statement: 'Book a flight.' },
    constraints: { maxAmount: { currency: 'USD', value: '600.00' }, ...totals },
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
  createRevocation(
    { issuer: cast.alice.controller, objectRef: `leaf-${n}`, reason: 'No longer wanted.' },
    cast.alice,
  );

export const endOfDecision = (objectRef, effectiveAt) =>
  createRevocation(
    { issuer: cast.alice.controller, objectRef, effectiveAt, reason: 'No longer wanted.' },
    cast.alice,
  );

function allow(actionDigest, mandateRef, evaluatedAt = new Date().toISOString(), { airline } = cast) {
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

function envelopeOf({ value = '1.00', type = 'flight.book', leaf, parties: { agent } = cast }) {
  const action = {
    type,
    target: `${AUDIENCE}/flights/UA123`,
    parameters: { amount: { currency: 'USD', value } },
  };
  return createEnvelope({ id: `leaf-${leaf}`, subject: agent.controller }, { action }, agent);
}

/** An envelope and its ALLOW. */
export async function action(n, { leaf = n % ACTIVE_CHAINS, parties = cast, ...terms } = {}) {
  const envelope = await envelopeOf({ leaf, parties, ...terms });
  return [envelope, await allow(digestOf(envelope), envelope.mandateRef, envelope.createdAt, parties)];
}

/** A few violations by parties who do nothing else, and the filters that select them. */
export async function rareStory(count) {
  const parties = { alice: party('rare-person'), agent: party('rare-agent'), airline: party('rare-shop') };
  const records = await chain('rare', parties);
  for (let n = 0; n < count; n++)
    records.push(...(await action(n, { type: 'boat.book', leaf: 'rare', parties })));
  const [principal, agent, receiver] = Object.values(parties).map(({ controller }) => controller);
  const filters = {
    principal,
    agent,
    receiver,
    action: 'boat.book',
    actionDigest: records.at(-1).actionDigest,
  };
  return { keys: keysOf(parties), records, filters };
}

const shop = party('shop');

/** The chain `leaf-budget`, each link of which has a total with room for every run, and the key of a receiver that reserves. */
export async function budgetedChain() {
  const totals = { maxTotalAmount: { currency: 'USD', value: '1000000000.00' } };
  const keys = keysOf([shop]).map((key) => ({ ...key, audiences: [AUDIENCE] }));
  return { keys, records: await chain('budget', cast, totals) };
}

async function reservationRequest() {
  const envelope = await envelopeOf({ leaf: 'budget' });
  const terms = { verifier: shop.controller, audience: AUDIENCE, actionDigest: digestOf(envelope) };
  return [{ envelope, reservation: await createReservation(terms, shop) }];
}

/** How many records the nth item of each kind has, and how to make them. */
const KINDS = {
  chains: [4, chain],
  actions: [2, action],
  busy: [2, (n) => action(n, { leaf: 0 })],
  receipts: [1, async (n) => [await allow(digestOf(n), `leaf-${n % ACTIVE_CHAINS}`)]],
  reservations: [1, reservationRequest],
  revocations: [1, async (n) => [await revocation(n)]],
};

const fileOf = (kind, part) => `${FOLDER}/${kind}-${part}.ndjson`;

/** The files that hold at least this many items of a kind. `busy` are actions under one Decision. */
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

/** Like `workload`, and signed just now: an envelope can be reserved for only a few minutes. */
export function freshWorkload(kind, count) {
  for (let part = 0; existsSync(fileOf(kind, part)); part++) rmSync(fileOf(kind, part));
  return workload(kind, count);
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
