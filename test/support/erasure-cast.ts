import { randomUUID } from 'node:crypto';
import { act, decide, mandate, party, receipt, revoke } from './cast.js';
import { approve, confirm, decisionFrom, termsFor } from './confirmations.js';
import { tracesIn } from './stored-bytes.js';

export const reason = 'Request 4711';

export const leftIn = (place, texts) => tracesIn(place.LEDGER_DATA_DIR, place.LEDGER_EVENT_STORE_URL, texts);

/** Registers an agent and an airline, and gives ways to log chains for them. */
export async function erasureCast(ledger) {
  const [agent, airline] = [party('agent'), party('air', { audiences: ['https://air.example'] })];
  await ledger.register([agent, airline]);

  async function person(name = 'person', more = {}) {
    const who = party(name, more);
    await ledger.register([who]);
    return who;
  }

  /** Logs a confirmation and its approval in a new session. */
  async function proposal(principal, words = `words ${randomUUID()}`) {
    const session = `session-${randomUUID()}`;
    const terms = { ...termsFor(principal, agent), intent: { type: 'flight.book', statement: words } };
    const entries = [confirm('r', terms), approve('r')].map((entry) => JSON.stringify(entry));
    const digests = (await ledger.client.recordLines(entries, { session })).map(({ digest }) => digest);
    return { session, terms, digests };
  }

  /** Logs a chain with some actions, and revokes it unless it is to be live. Each record with free text holds `words`. */
  async function chain({ principal, live = false, actions = 1, cites, terms = {} } = {}) {
    principal ??= await person();
    const words = `words ${randomUUID()}`;
    const cited = cites === true ? await proposal(principal, words) : cites;
    const intent = { type: 'flight.book', statement: words };
    const decision = cited
      ? await decisionFrom(termsFor(principal, agent), principal, cited.digests, { intent, ...terms })
      : await decide(principal, { intent, ...terms });
    const root = await mandate(decision, principal, agent, cited?.terms?.mandate);
    const records = [decision, root];
    for (let i = 0; i < actions; i++) {
      const envelope = await act(root, agent, { amount: { currency: 'USD', value: '1.00' }, words });
      records.push(envelope, await receipt(envelope, airline, { policyVersion: words }));
    }
    await ledger.load({}, ...records);
    const end = async () => {
      records.push(await revoke(decision, principal, { reason: words }));
      await ledger.load({}, records.at(-1));
    };
    if (!live) await end();
    return { principal, decision, root, records, words, cited, session: cited?.session, end };
  }

  return { agent, airline, person, proposal, chain };
}

/** Those of these records that a ledger still serves. */
export async function served(ledger, records) {
  const answers = await Promise.all(records.map(({ id }) => ledger.http(`/v1/records/${id}`)));
  return records.filter((_, i) => answers[i].status === 200);
}

export const isReadable = async (ledger, session) =>
  (await ledger.client.interactions({ session })).items.length > 0;

/** Holds that nothing of a chain is served, and that neither its words nor its signatures are stored. */
export async function expectGone(ledger, place, { records, words }) {
  expect(await served(ledger, records)).toEqual([]);
  const signatures = records.map((record) => (record.proof ?? record.attestation.proof).proofValue);
  expect(await leftIn(place, [words, ...signatures])).toEqual([]);
}

export const metric = async (ledger, name) =>
  Number(
    (await ledger.http('/metrics')).text
      .split('\n')
      .find((line) => line.startsWith(`hacp_ledger_${name} `))
      ?.split(' ')[1],
  );
