import { unique } from '#rules';
import { yieldToRequests } from '#scheduling';
import type { LogView } from '../read-model/log-view.js';
import { lookupText } from '../read-model/lookup-key.js';
import type { LinksUnder, Owners, RowUnder } from '../read-model/under-decisions.js';

/** The links under some Decisions, in groups within which no Mandate is under two. */
export async function linksUnder(log: LogView, decisions: readonly number[]): Promise<LinksUnder[]> {
  const found = await log.underDecisions(yieldToRequests).links(decisions);
  if (found.entangled.size === 0) return [found];
  const groups = await linksUnder(
    log,
    decisions.filter((index) => !found.entangled.has(index)),
  );
  for (const index of found.entangled) groups.push(...(await linksUnder(log, [index])));
  return groups;
}

/**
 * The entries that are not erased under those of the groups' Decisions that are `wanted`. One that is under several has
 * a row for each. The search projection must hold all of `log`.
 */
export async function rowsUnder(
  log: LogView,
  groups: readonly LinksUnder[],
  wanted: ReadonlySet<number>,
): Promise<RowUnder[]> {
  const erasedEnvelopes: Owners = new Map();
  for (const erasure of unique((await log.erasures.closingsOf([...wanted])).map(({ idx }) => idx))) {
    for (const { index, entries } of (await log.erasure(erasure)).decisions)
      for (const { kind, digest } of entries)
        if (kind === 'action-envelope') erasedEnvelopes.set(lookupText(digest), index);
    await yieldToRequests();
  }
  const rows: RowUnder[][] = [];
  for (const { ids } of groups) {
    const own = new Set([...ids.values()].filter((decision) => wanted.has(decision)));
    const only = (owners: Owners): Owners => new Map([...owners].filter(([, decision]) => own.has(decision)));
    rows.push(await log.underDecisions(yieldToRequests).entries(only(ids), only(erasedEnvelopes)));
  }
  // `flat` is many times slower on a long list.
  return ([] as RowUnder[]).concat(...rows);
}
