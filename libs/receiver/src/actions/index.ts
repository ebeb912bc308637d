import type { Examiner } from '../examiner.js';
import type { Settings } from '../options.js';
import type { Outbox } from '../outbox.js';
import { Endings } from './endings.js';
import { Leases } from './leases.js';
import { Recovery } from './recovery.js';
import { Runner } from './runner.js';
import type { ActionStore } from './stored-action.js';

/** Everything that needs a `ReceiverStore`: totals, reviews, outcomes and retries. */
export interface Actions {
  runner: Runner;
  recovery: Recovery;
  stop(): Promise<unknown>;
}

export function startActions(
  store: ActionStore,
  outbox: Outbox,
  examiner: Examiner,
  settings: Settings,
): Actions {
  const endings = new Endings(store, outbox, settings);
  const leases = new Leases(store, settings);
  const recovery = new Recovery(store, endings, examiner, settings);
  return {
    runner: new Runner({ store, outbox, examiner, endings, leases, settings }),
    recovery,
    stop: () => Promise.all([leases.stop(), recovery.stop()]),
  };
}
