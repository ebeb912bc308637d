import { ApprovalsClient } from '#agent';
import { readConfirmation, signCall } from '#approvals';
import { startApprovals } from '#approvals-service';
import { trustIn } from '#client';
import { InboxClient, readAction } from '#inbox';
import { AUDIENCE, fromNow, HOUR, party, usd } from './cast.js';
import { start } from './in-process.js';
import { handleOf, newPlace } from './ledger.js';
import { newDatabase } from './postgres.js';
import { atEnd, eventually, tempDir } from './processes.js';

/** The service's token reaches these ids, which are those that `party` makes. */
export const SERVICE_PARTIES = ['did:web'];

/**
 * Runs the approvals service in the test's own process, on a new ledger unless one is given. Other options go to
 * `startApprovals`.
 */
export async function startService({ ledger, backend = globalThis.BACKEND, ...given } = {}) {
  ledger ??= await start(await newPlace(backend));
  const options = {
    url: ledger.url,
    key: ledger.verifierKey,
    token: given.token ?? (await ledger.token(['writer', 'reader', 'status', 'registrar'], SERVICE_PARTIES)),
    data: given.data ?? tempDir(),
    store: given.store ?? (backend === 'postgres' ? await newDatabase() : undefined),
    port: 0,
    logLevel: process.env.TEST_LOG_LEVEL ?? 'silent',
    ...given,
  };
  const { url, publicUrl, close } = await startApprovals(options);
  atEnd(close);

  const clientOf = ({ token }) => new ApprovalsClient({ url, token, retries: 0, timeoutMs: 120_000 });
  const inboxOf = (signer) =>
    new InboxClient({ url, person: signer.id, signer, trust: trustIn(ledger.verifierKey) });

  return {
    url,
    publicUrl,
    close,
    ledger,
    options,
    clientOf,
    inboxOf,
    /** Plain HTTP to the service, with the admin's token unless another is given. */
    http: handleOf({ url, verifierKey: ledger.verifierKey }).http,
    /** Another service on the same store: a replica, or a restart once this one is closed. */
    another: (more) => startService({ ...options, ledger, backend, ...more }),

    /** A signer with a registered key, a `token`, and its `approvals` client. */
    async agent(name = 'agent', roles = ['agent']) {
      const agent = party(name);
      const [token] = await Promise.all([ledger.token(roles, [agent.id]), ledger.register([agent])]);
      return { ...agent, token, approvals: clientOf({ token }) };
    },

    /** A signer with a registered key, its `inbox` client, `shown`, which gives a proposal's confirmation, and `review`. */
    async person(name = 'alice') {
      const person = party(name);
      await ledger.register([person]);
      const inbox = inboxOf(person);
      const shown = async (id) => readConfirmation((await inbox.item(id)).message);
      return { ...person, inbox, shown, review: (...args) => answerReview({ ...person, inbox }, ...args) };
    },
  };
}

/** Opens a review in a person's inbox, and signs `answer`. */
export const answerReview = async ({ id: person, inbox }, id, answer = 'APPROVED', options = {}) =>
  inbox.review(id, readAction(await inbox.item(id), person), answer, options);

const NOT_AFTER = fromNow(48 * HOUR);

/** A proposal to order 20 laptops. The same arguments give the same proposal. */
export const sampleProposal = (person, more = {}) => ({
  principal: { id: person.id, type: 'HUMAN' },
  communication: 'Order 20 laptops, under $30,000.',
  rationale: 'The new team starts on Monday.',
  intent: { type: 'purchase.order', statement: 'Order 20 laptops.' },
  constraints: { maxAmount: usd('30000.00'), maxQuantity: 20 },
  fieldSources: [
    { path: '/constraints/maxAmount', basis: 'ASSERTED', quote: 'under $30,000' },
    { path: '/constraints/maxQuantity', basis: 'ASSERTED', quote: '20 laptops' },
  ],
  mandate: { audience: [AUDIENCE], notAfter: NOT_AFTER },
  ...more,
});

/** An HCP request. `atom` adds to its atom, or changes it. */
export const sampleMessage = (
  refId,
  shape = { type: 'DISCRETE', label: 'Which colour?', options: ['red', 'green'], multiSelect: false },
  atom = {},
) => ({
  jsonrpc: '2.0',
  id: refId,
  method: 'hcp/request',
  params: {
    hcp: '1.0',
    atom: {
      direction: 'REQUEST',
      mode: 'BLOCKING',
      criticality: 0.5,
      vector: { productivity: 0.5, information: 0.5, affect: 0.5 },
      rationale: 'I need to know.',
      refId,
      ...atom,
    },
    shape,
  },
});

/** The code with which a call is refused. */
export const codeOf = (call) =>
  call.then(
    () => 'no refusal',
    ({ code }) => code,
  );

/** Sends one signed call as it is, for what `InboxClient` would never send. `signed` is signed in place of the truth. */
export async function signedCall(
  service,
  signer,
  target,
  json,
  { origin = service.url, at, ...signed } = {},
) {
  const call = { method: json === undefined ? 'GET' : 'POST', target, json, ...signed };
  const headers = { authorization: await signCall(origin, call, signer, at) };
  return service.http(target, { json, headers });
}

/** Waits until the ledger has a request's first entry, and gives the name of its Co-Op session. */
export const coopSessionOf = (approvals, { id }) =>
  eventually(async () => {
    const { coopSession } = await (id.startsWith('prop_') ? approvals.proposal(id) : approvals.question(id));
    expect(coopSession).toBeDefined();
    return coopSession;
  });

/** Waits until a request's Co-Op session shows these outcomes, with no breach of HCP, and gives its interactions. */
export const loggedOutcomes = ({ ledger, clientOf }, agent, request, outcomes) =>
  eventually(async () => {
    const session = await coopSessionOf(clientOf(agent), request);
    const { items } = await ledger.client.interactions({ session });
    items.sort((a, b) => a.startedAt.localeCompare(b.startedAt));
    expect(items.map(({ outcome, flags }) => [outcome, ...flags].join())).toEqual(outcomes);
    return items;
  });

/** Waits until a metric of the service has this value. */
export const metricBecomes = (service, name, value) =>
  eventually(async () =>
    expect((await service.http('/metrics')).text).toContain(`hacp_approvals_${name} ${value}\n`),
  );
