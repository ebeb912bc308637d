import { setTimeout as sleep } from 'node:timers/promises';
import { Refusal } from '#hacp';
import { loadConfig } from '#ledger';
import { contentOf } from '#rules';
import { Stores } from '#storage';
import { erasableUnder, openCore, submissionOf } from '../../apps/ledger/src/core/index.js';
import { RecordedChains } from '../../apps/ledger/src/features/budgets/recorded-chains.js';
import { Statuses } from '../../apps/ledger/src/features/status/statuses.js';
import { reservation } from './extensions.js';
import { all } from './feature.js';
import { atEnd } from './processes.js';

/** A replica with no routes and no background work, so that a test can stop an erasure between any two of its steps. */
export async function openLog(place, options = {}) {
  const config = loadConfig(place);
  const stores = await Stores.open(config);
  const core = await openCore(stores, config, options).catch((error) =>
    stores.close().then(() => Promise.reject(error)),
  );
  let closed;
  const close = () => (closed ??= core.stop().then(() => stores.close()));
  atEnd(close);
  const { ledger } = core;
  const [statuses, chains] = [new Statuses(ledger), new RecordedChains(ledger)];
  const submission = (item) => submissionOf(item.kind ? item : contentOf(item), 'test');
  const orThrow = (result) => (result instanceof Refusal ? Promise.reject(result) : result);
  const send = (item) => ledger.append(submission(item)).then(orThrow);

  const erasable = (...decisions) =>
    ledger.read(async (view) => {
      const ids = decisions.map(({ id }) => id);
      const [links, erased] = [await view.snapshot.facts.links(ids), await view.snapshot.erasures.ofIds(ids)];
      return erasableUnder(
        view,
        ids.map((id) => (links.get(id) ?? erased.get(id)).index),
      );
    });
  const steps = (erasables) =>
    ledger.erase({
      reason: 'Asked for.',
      submitter: 'test',
      chains: erasables.map((each) => ({ erasable: each, violations: 1 })),
    });

  return {
    config,
    stores,
    ledger,
    close,
    send,
    erasable,
    steps,
    erase: async (...decisions) => all(steps(await erasable(...decisions))),
    /** Gives their indexes. A party stands for its key. */
    given: (...items) =>
      Promise.all(
        items.map(async (item) => (await send(item.sign ? { kind: 'key', record: item.key } : item)).index),
      ),
    async reserve(envelope, verifier) {
      const reserves = { envelope: submission(envelope), ...(await chains.of(envelope.mandateRef)) };
      return orThrow(await ledger.append({ ...submission(await reservation(envelope, verifier)), reserves }));
    },
    /** For each: its status, and the cutoff that the statement would name. */
    judge: (objects, at) =>
      ledger.read(async (view) =>
        (
          await statuses.judge(
            view,
            objects.map(({ id }) => ({ id, at })),
          )
        ).map(([, { status, cutoff }]) => ({ status, cutoff })),
      ),
    async statuses(...objects) {
      return (await this.judge(objects)).map(({ status }) => status);
    },
    /** Runs the work that follows an erasure, until none is left. */
    async complete() {
      const done = new AbortController();
      const work = ledger
        .completeErasures(done.signal)
        .catch((error) => done.signal.aborted || Promise.reject(error));
      while ((await ledger.erasureProgress()).pending > 0) await Promise.race([work, sleep(20)]);
      done.abort();
      await work;
      return ledger.erasureProgress();
    },
  };
}
