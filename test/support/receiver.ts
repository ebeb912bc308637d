import { join } from 'node:path';
import { LedgerClient, LedgerError } from '#client';
import { createReview, digestOf } from '#hacp';
import { Receiver } from '#receiver';
import { ReceiverStore } from '#receiver-store';
import { act, AUDIENCE, fromNow, HOUR, story, usd } from './cast.js';
import { serve } from './ledger.js';
import { newDatabase } from './postgres.js';
import { atEnd, eventually, tempDir } from './processes.js';

export const TARGET = `${AUDIENCE}/flights/1`;
export const TOTAL = { constraints: { maxTotalAmount: usd('250.00') } };

export const newStorePlace = async () =>
  globalThis.BACKEND === 'postgres' ? newDatabase() : join(tempDir(), 'receiver.db');

export async function openStore(place) {
  const store = await ReceiverStore.open(place);
  atEnd(() => store.close());
  return store;
}

/** A run's answer in a few words: its verdict, its last reason, its outcome, and whether it is a repeat. */
export const gist = ({ receipt, outcome, repeated }) =>
  [receipt.verdict, receipt.reasonCodes.at(-1), outcome, repeated && 'again'].filter(Boolean).join(' ');

/** A chain that a ledger holds, and ways to make receivers for it and to answer their REVIEWs. */
export async function shop(ledger, store, terms) {
  const cast = await story(terms);
  await ledger.load(cast);
  const token = await ledger.token(['reader', 'status', 'writer'], [cast.airline.id]);
  const [ran, errors] = [[], []];
  const book = ({ envelope }) => ({ outcome: 'SUCCEEDED', result: { booking: ran.push(envelope.id) } });

  /** Each has a client and a view of the store of its own, so a test can make one of them fail. */
  function open({ signer = cast.airline, store: shared = store, reach, ...options } = {}) {
    const { url, verifierKey } = ledger;
    const client = new LedgerClient({ url, token, verifierKey, retries: 0, timeoutMs: 120_000, ...reach });
    const actions = shared.actions && Object.create(shared.actions);
    const receiver = new Receiver({
      ...{ ledger: client, audience: AUDIENCE, key: { ...signer.key, sign: signer.sign } },
      store: Object.assign(Object.create(shared), { actions }),
      onError: (error) => errors.push(error.message),
      ...options,
    });
    atEnd(() => receiver.close());
    const call = (envelope, more) => ({ envelope, authenticatedAgent: cast.sub.id, target: TARGET, ...more });
    const send = (envelope, perform = book, more) => receiver.run(call(envelope, more), perform);
    return { receiver, client, actions, call, send, say: async (...args) => gist(await send(...args)) };
  }

  return {
    ...cast,
    ...{ ran, errors, book, open },
    order: (value = '100.00', envelopeTerms) =>
      act(cast.child, cast.sub, { amount: usd(value) }, envelopeTerms),
    used: async () => (await ledger.client.usage(cast.decision.id)).used.amount.value,
    outcomes: async (envelope) =>
      (await ledger.client.search({ kind: 'outcome', actionDigest: digestOf(envelope) })).items.map(
        ({ record }) => record,
      ),
    async answer(receipt, answer, { by = cast.alice, notAfter = fromNow(HOUR) } = {}) {
      const review = await createReview(receipt, { reviewer: by.id, answer, notAfter }, by);
      await ledger.client.record(review);
      return review;
    },
  };
}

export const RAN = 'ALLOW WITHIN_SCOPE SUCCEEDED';
export const away = () => Promise.reject(new LedgerError(0, 'LEDGER_UNREACHABLE', 'away'));
export const full = () => Promise.reject(new Error('the disk is full'));
export const policyOf = (evaluate) => ({ version: 'own@1', evaluate });
export const askAlways = policyOf(() => ({ verdict: 'REVIEW', reasonCodes: ['ASK'] }));

/** Holds a call up until `release`. */
export function gate() {
  let reach, release;
  const reached = new Promise((resolve) => (reach = resolve));
  const released = new Promise((resolve) => (release = resolve));
  return { reached, release, pass: () => (reach(), released) };
}

/** Fails a receiver's nth write, before or after it is made. If it dies there, its store and ledger never answer again. */
export function failWrite({ actions, client }, n, { isMade, dies }) {
  const shared = Object.getPrototypeOf(actions);
  let writes = 0;
  actions.commit = async (change) => {
    if (++writes !== n) return shared.commit(change);
    if (isMade) await shared.commit(change);
    if (dies) {
      Object.assign(actions, { commit: full, find: full, renew: full, due: full });
      client.record = away;
    }
    return full();
  };
}

/** A ledger and a store for one test file. The receivers of a test are closed after it. */
export async function market() {
  const [ledger, place] = await Promise.all([serve(), newStorePlace()]);
  // Two connections to one store, as two processes would have.
  const [store, otherStore] = [await openStore(place), await openStore(place)];
  const opened = [];
  afterEach(async () => {
    for (const { receiver } of opened.splice(0)) await receiver.close();
  });
  const delivered = () => eventually(async () => expect(await store.due(Date.now(), 1)).toEqual([]));

  return {
    ...{ ledger, store, otherStore, delivered },
    async shop(terms) {
      const made = await shop(ledger, store, terms);
      return { ...made, open: (options) => opened[opened.push(made.open(options)) - 1] };
    },
    async expectCleanAudit({ alice }) {
      await delivered();
      const report = await ledger.verify(await ledger.bundle({ principal: alice.id }));
      expect(report.findings.filter(({ severity }) => severity === 'violation')).toEqual([]);
    },
  };
}
