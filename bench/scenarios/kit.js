import { generateKeyPairSync, randomBytes, sign, verify } from 'node:crypto';
import { join } from 'node:path';
import { ReceiverStore } from 'hacp-ledger/receiver/store';
import { LedgerClient, RevocationMirror } from '#client';
import { attestDecision, createEnvelope, delegateMandate, issueMandate, proposeDecision } from '#hacp';
import { keyPair } from '#key-pair';
import { Receiver } from '#receiver';
import { jwkOf } from '#rules';
import { newFolder, number, report, reportRate, timed } from '../harness.js';
import { Ledger } from '../ledger.js';
import { workload } from '../workload.js';

const AUDIENCE = 'https://air.example';
const TARGET = `${AUDIENCE}/flights/UA123`;
const HEADERS = { 'content-type': 'application/hacp+json', 'hacp-version': '0.1' };
const CHAINS = 100;

/**
 * For each action the kit verifies the envelope, the Decision and three Mandates, and signs a Receipt. It caches no
 * result of a signature check. The ledger's own checks of the delivered records are not counted.
 */
const SIGNATURES_PER_ACTION = 6;

/**
 * The receiver kit's whole check with a mirror: from a Fetch request to its answer, with the nonce and the evidence
 * flushed to the kit's store. The clock stops once the outbox has delivered everything to the ledger. There is no
 * HTTP server in front of the kit, and each chain has been fetched before. The baseline is taken just before and after.
 */
export async function kit({ scaled, postgres }) {
  const ledger = await Ledger.start({ postgres });
  const [person, agent, airline] = ['person', 'kit-agent', 'kit-airline'].map(newParty);
  for (const party of [person, agent, airline])
    await ledger.client.registerKey({ ...party, sign: undefined });
  const chains = await Promise.all(Array.from({ length: CHAINS }, () => newChain(person, agent)));
  await ledger.client.recordLines(chains.flat().map((record) => JSON.stringify(record)));
  // These end other chains, so that the mirror is not empty.
  await ledger.ingest(await workload('revocations', 5000));

  const access = { url: ledger.url, token: ledger.token, verifierKey: ledger.verifierKey };
  const mirror = await new RevocationMirror(access).start().ready();
  const store = await ReceiverStore.open(ledger.env.LEDGER_EVENT_STORE_URL ?? join(newFolder(), 'kit.db'));
  const client = new LedgerClient(access);
  const receiver = new Receiver({
    ...{ ledger: client, audience: AUDIENCE, key: airline, store, revocation: { mirror } },
    authenticate: () => agent.controller,
  });
  const handler = receiver.protect(() => ({ booked: true }));

  async function actionsPerSecond(count, concurrency) {
    const bodies = await envelopes(count, chains, agent);
    const { size } = await client.checkpoint();
    const seconds = await timed(async () => {
      await Promise.all(Array.from({ length: concurrency }, () => sendAll(bodies, handler)));
      await receiver.outbox.flush();
    });
    if ((await client.checkpoint()).size !== size + 2 * count)
      throw new Error('the ledger lacks some envelopes or Receipts');
    return count / seconds;
  }

  await actionsPerSecond(Math.max(CHAINS, scaled(3000)), 64);
  let before = oneCoreVerifyRate();
  for (const [concurrency, count] of [
    [64, 10_000],
    [1, 2000],
  ]) {
    const rate = await actionsPerSecond(scaled(count), concurrency);
    const after = oneCoreVerifyRate();
    report(`${concurrency} at a time: ${number(rate)} actions/s`);
    reportRate(
      `Signatures checked or made, ${concurrency} at a time`,
      rate * SIGNATURES_PER_ACTION,
      (before + after) / 2,
      'one core verifying',
    );
    before = after;
  }

  await Promise.all([receiver.close(), mirror.stop()]);
  await store.close();
  await ledger.remove();
}

/** Takes envelopes from the list until it is empty. */
async function sendAll(bodies, handler) {
  while (bodies.length > 0) {
    const response = await handler(
      new Request(TARGET, { method: 'POST', headers: HEADERS, body: bodies.pop() }),
    );
    const answer = await response.text();
    if (response.status !== 200) throw new Error(`an action was not allowed: ${answer}`);
  }
}

/** Ed25519 verifications a second with node:crypto, on this thread. */
function oneCoreVerifyRate(seconds = 2) {
  const { publicKey, privateKey } = generateKeyPairSync('ed25519');
  const message = randomBytes(600);
  const signature = sign(null, message, privateKey);
  let count = 0;
  for (const end = performance.now() + seconds * 1000; performance.now() < end;)
    count += Number(verify(null, message, publicKey, signature));
  return count / seconds;
}

function newParty(name) {
  const { publicKey, sign } = keyPair();
  const controller = `did:web:${name}.example`;
  return { controller, verificationMethod: `${controller}#1`, publicKeyJwk: jwkOf(publicKey), sign };
}

/** A Decision and three Mandates. */
async function newChain(person, agent) {
  const proposal = proposeDecision({
    principal: { id: person.controller, type: 'HUMAN' },
    intent: { type: 'flight.book', statement: 'Book a flight.' },
    constraints: { maxAmount: { currency: 'USD', value: '600.00' } },
  });
  const approval = { method: 'DIRECT_CONFIRMATION', assuranceLevel: 'HACP_L2' };
  const decision = await attestDecision(proposal, approval, person);
  const terms = { subject: agent.controller, audience: [AUDIENCE], notAfter: '2099-01-01T00:00:00.000Z' };
  const root = await issueMandate(decision, { ...terms, maxDelegationDepth: 2 }, person);
  const middle = await delegateMandate(root, { ...terms, maxDelegationDepth: 1 }, agent);
  return [decision, root, middle, await delegateMandate(middle, terms, agent)];
}

/** Request bodies, spread evenly over the chains. They are made for each run, since an envelope expires. */
async function envelopes(count, chains, agent) {
  const parameters = { amount: { currency: 'USD', value: '1.00' } };
  const action = { type: 'flight.book', target: TARGET, parameters };
  const bodies = [];
  for (let n = 0; n < count; n++)
    bodies.push(JSON.stringify(await createEnvelope(chains[n % CHAINS].at(-1), { action }, agent)));
  return bodies;
}
