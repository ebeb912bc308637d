import { setTimeout as sleep } from 'node:timers/promises';
import { BackgroundWork } from '#scheduling';
import { scrubTables } from '#sql';
import { readBookmark, type ReadModelTables, type State } from '#storage';
import { overwriteBodies } from '../format/erased.js';
import type { Subscription } from '../project/subscription.js';
import type { Sources } from '../read-model/log-view.js';
import { sweepSearch, type StaleTerms } from '../read-model/sweep-search.js';
import type { Snapshot } from '../snapshot.js';
import { staleTermsOf } from './stale-terms.js';

/** The name of the subscription, and so of its cursor in the state. */
export const COMPLETION = 'erasure-completion';

interface Cursor {
  /** The erasures before this index have had their bodies overwritten. */
  overwritten: number;
  /** Those before this one are complete. */
  before: number;
  /** The event store cannot be changed, and holds erased bodies. */
  needsMigration: boolean;
}

export interface ErasureProgress extends Pick<Cursor, 'before' | 'needsMigration'> {
  /** How many `erasure` entries are not complete. */
  pending: number;
}

export interface CompletionOptions {
  /** Resolves once whoever else writes to the read models has taken in the first `size` entries. */
  others?: (size: number, signal: AbortSignal) => Promise<void>;
}

const START: Cursor = { overwritten: 0, before: 0, needsMigration: false };
const POLL_MS = 250;

/** The other tables hold only hashes and numbers, or what is never erased. */
const TABLES_WITH_TEXT: (keyof ReadModelTables)[] = [
  'links',
  'budget_facts',
  'findings',
  'totals',
  'budgets',
];

export const readCompletion = async (state: State): Promise<Cursor> =>
  (await readBookmark<Cursor>(state, COMPLETION)) ?? START;

export async function erasureProgress({ erasures }: Snapshot, state: State): Promise<ErasureProgress> {
  const { before, needsMigration } = await readCompletion(state);
  return { before, needsMigration, pending: (await erasures.indexes(before)).length };
}

/** Removes from the stores what erasures have named. Every step can be done again. */
export function completion(
  readSigned: () => Promise<Snapshot>,
  { events, writable }: Sources,
  { others }: CompletionOptions,
): Subscription<Cursor> {
  return {
    name: COMPLETION,
    start: START,
    async *follow(cursor, signal) {
      const { pause } = new BackgroundWork(signal);
      for (; ; await sleep(POLL_MS, undefined, { signal })) {
        const snapshot = await readSigned();
        if (snapshot.erasures.last === 0 || snapshot.erasures.last < cursor.before) continue;

        const indexes = await snapshot.erasures.indexes(cursor.overwritten);
        for (const index of indexes) {
          const isGone = await overwriteBodies(events, index, await snapshot.erasure(index), pause);
          yield (cursor = {
            ...cursor,
            overwritten: index + 1,
            needsMigration: cursor.needsMigration || !isGone,
          });
        }
        // The rest reads whole tables, so it waits for the last entry of a large erasure.
        if (indexes.length > 0) continue;

        await snapshot.search();
        const stale: StaleTerms[] = [];
        for (const index of await snapshot.erasures.indexes(cursor.before))
          stale.push(...(await staleTermsOf(snapshot, await snapshot.erasure(index), pause)));
        await sweepSearch(writable, stale, pause);
        await events.scrub?.(pause);
        await others?.(snapshot.size, signal);
        await scrubTables(writable, 'read models', TABLES_WITH_TEXT, pause);
        yield (cursor = { ...cursor, before: cursor.overwritten });
      }
    },
  };
}
