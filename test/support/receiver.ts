import { join } from 'node:path';
import { LedgerClient } from '#client';
import { createReview, digestOf } from '#hacp';
import { Receiver } from '#receiver';
import { ReceiverStore } from '#receiver-store';
import { act, AUDIENCE, fromNow, HOUR, story, usd } from './cast.js';
import { newDatabase } from './postgres.js';
import { atEnd, tempDir } from './processes.js';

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
  function open({ signer = cast.airline, store: shared = store, ...options } = {}) {
    const { url, verifierKey } = ledger;
    const client = new LedgerClient({ url, token, verifierKey, retries: 0, timeoutMs: 120_000 });
    const actions = Object.create(shared.actions);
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
