import { setTimeout as sleep } from 'node:timers/promises';
import { ApprovalsClient } from '#agent';
import { InboxClient } from '#inbox';
import { keyPair } from '#key-pair';
import { jwkOf } from '#rules';
import { figure, newFolder, number, quantile, report, start } from '../harness.js';
import { BIN, Ledger, NODE_FLAGS } from '../ledger.js';

const AGENTS = 10;
const EXCHANGES_A_SECOND = 10;
const WARM_UP = 300;

/**
 * From sending a question until the person's open inbox lists it, and from sending the answer until the waiting agent
 * has it. Throughout, 10,000 other questions are pending and 1,000 calls wait for them. On Postgres the agents use one
 * replica and the people another, so every delivery crosses between them.
 */
export async function approvals({ scaled, postgres }) {
  const ledger = await Ledger.start({ postgres });
  const replicas = await startReplicas(ledger, postgres ? 2 : 1);
  const agents = await times(AGENTS, (n) => newAgent(ledger, replicas[0], n));
  const people = await times(Math.max(10, scaled(100)), (n) => newPerson(ledger, replicas.at(-1), n));

  const pending = [];
  for (let n = 0; n < scaled(10_000); n += AGENTS) {
    const person = people[(n / AGENTS) % people.length];
    pending.push(
      ...(await Promise.all(
        agents.map(async (agent) => ({ agent, ...(await ask(agent, person, `old-${n}`)) })),
      )),
    );
  }
  await untilMetric(ledger, replicas[0], 'outbox_entries 0');

  const ending = new AbortController();
  const { signal } = ending;
  const waiting = pending.slice(0, scaled(1000));
  const background = Promise.all([
    ...waiting.map(async ({ agent, id }, n) => {
      // The first waits differ in length, so that the renewals are spread evenly, as they would be in use.
      await sleep(n);
      for (let wait = 1 + (n % 25); !signal.aborted; wait = 25) await agent.question(id, { wait, signal });
    }),
    ...people.map((person) => watch(person, signal)),
  ]).catch((error) => {
    if (!signal.aborted) throw error;
  });
  await untilMetric(ledger, replicas[0], `waiting_calls{for="request"} ${waiting.length}`);

  const exchanges = [];
  const began = performance.now();
  for (let n = 0; n < scaled(WARM_UP) + scaled(1000); n++) {
    // A delay counts from when its question was due, so a service that falls behind cannot hide it by slowing the sender.
    const due = began + (n * 1000) / EXCHANGES_A_SECOND;
    await sleep(Math.max(0, due - performance.now()));
    const agent = agents[Math.floor(n / people.length) % AGENTS];
    exchanges.push(exchange(agent, people[n % people.length], `new-${n}`, due));
  }
  const measured = (await Promise.all(exchanges)).slice(scaled(WARM_UP));
  report(
    `${EXCHANGES_A_SECOND} exchanges a second, with ${pending.length} pending, ${waiting.length} waiting, ${people.length} open inboxes, ${replicas.length} × approvals`,
  );
  for (const [i, name] of [
    'A question reaches an open inbox',
    'An answer reaches its waiting agent',
  ].entries()) {
    const [median, p99, slowest] = [0.5, 0.99, 1].map((q) =>
      quantile(
        measured.map((delays) => delays[i]),
        q,
      ),
    );
    report(
      `${name}: median ${figure(`${name}, median`, median)} ms, p99 ${figure(`${name}, p99`, p99)} ms, slowest ${number(slowest)} ms, of ${measured.length}`,
    );
  }
  ending.abort();
  await background;
  await Promise.all(replicas.map(({ stop }) => stop()));
  await ledger.remove();
}

async function exchange(agent, person, refId, due) {
  const listed = new Promise((resolve) => person.expected.set(refId, resolve));
  const { id } = await ask(agent, person, refId);
  const heard = agent.question(id, { wait: 25 }).then(({ state }) => [state, performance.now()]);
  const listedAt = await listed;
  // The person reads the question, and the agent's call is waiting by the time that they answer.
  await sleep(500);
  const answeredAt = performance.now();
  await person.inbox.answer(id, { value: 'red' });
  const [state, heardAt] = await heard;
  if (state !== 'ANSWERED') throw new Error(`an answered question is ${state}`);
  return [listedAt - due, heardAt - answeredAt];
}

/** Keeps a person's inbox open, as their client does. A question's title is its refId. */
async function watch({ inbox, expected }, signal) {
  for (let since; !signal.aborted;) {
    const { version, items } = await inbox.list({ since, wait: 25, signal });
    for (const { title } of items) expected.get(title)?.(performance.now());
    since = version;
  }
}

function ask(agent, person, refId) {
  const shape = { type: 'DISCRETE', label: refId, options: ['red', 'green'], multiSelect: false };
  const params = { hcp: '1.0', atom: { refId, rationale: 'The order needs a colour.' }, shape };
  return agent.ask({
    person: person.id,
    session: 'bench',
    message: { jsonrpc: '2.0', id: refId, method: 'hcp/request', params },
  });
}

async function startReplicas(ledger, count) {
  const roles = ['writer', 'reader', 'status', 'registrar'];
  const { token } = await ledger.client.createToken({
    name: 'approvals',
    roles,
    parties: ['did:web:bench.example'],
  });
  const env = {
    LEDGER_URL: ledger.url,
    LEDGER_TOKEN: token,
    LEDGER_APPROVALS_DATA: newFolder(),
    LEDGER_APPROVALS_STORE: ledger.env.LEDGER_EVENT_STORE_URL ?? '',
    LEDGER_APPROVALS_LOG_LEVEL: 'warn',
    // The limits are still counted, but filling the store must not take ten minutes.
    LEDGER_APPROVALS_OPEN_PER_PERSON: '1000',
    LEDGER_APPROVALS_SENT_PER_MINUTE: '1000',
    LEDGER_APPROVALS_SENT_PER_AGENT_MINUTE: '100000',
  };
  return times(count, () => start([...NODE_FLAGS, BIN, 'approvals', '--port', '0'], env));
}

async function newAgent(ledger, { url }, n) {
  const { token } = await ledger.client.createToken({
    name: 'agent',
    roles: ['agent'],
    parties: [`did:web:agent-${n}.example`],
  });
  return new ApprovalsClient({ url, token, retries: 0 });
}

async function newPerson(ledger, { url }, n) {
  const [id, { publicKey, sign }] = [`did:web:bench.example:${n}`, keyPair()];
  const verificationMethod = `${id}#1`;
  await ledger.client.registerKey({ verificationMethod, controller: id, publicKeyJwk: jwkOf(publicKey) });
  const inbox = new InboxClient({ url, person: id, signer: { verificationMethod, sign } });
  return { id, inbox, expected: new Map() };
}

async function untilMetric(ledger, { url }, line) {
  const headers = { authorization: `Bearer ${ledger.env.LEDGER_ADMIN_TOKEN}` };
  const metrics = async () => (await fetch(`${url}/metrics`, { headers })).text();
  for (const end = performance.now() + 600_000; !(await metrics()).includes(`_${line}\n`); await sleep(100))
    if (performance.now() > end) throw new Error(`the service never reported ${line}`);
}

const times = (length, make) => Promise.all(Array.from({ length }, (_, n) => make(n)));
