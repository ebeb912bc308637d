import { unique } from '#rules';
import { yieldToRequests } from '#scheduling';
import type { LogView } from '../read-model/log-view.js';
import { lookupText } from '../read-model/lookup-key.js';
import type { Owners, RowUnder } from '../read-model/under-decisions.js';

export interface Found {
  /** Of the Decisions and their Mandates, as lookup keys in the form that `keyText` gives. */
  ids: string[];
  /** An entry that is under several of the Decisions has a row for each. */
  rows: RowUnder[];
  /** The first erasure that names each Decision, if one does. */
  closedBy: Map<number, number>;
}

/** What is not erased under some Decisions, live or not. The search projection must hold all of `log`. */
export async function rowsUnder(log: LogView, decisions: readonly number[]): Promise<Found> {
  const under = log.underDecisions(yieldToRequests);
  const { ids, entangled } = await under.ids(decisions);
  if (entangled.size > 0) {
    const apart = [
      decisions.filter((index) => !entangled.has(index)),
      ...[...entangled].map((index) => [index]),
    ];
    const parts: Found[] = [];
    for (const some of apart) parts.push(await rowsUnder(log, some));
    return {
      ids: parts.flatMap((part) => part.ids),
      rows: parts.flatMap((part) => part.rows),
      closedBy: new Map(parts.flatMap((part) => [...part.closedBy])),
    };
  }

  const closings = await log.erasures.closingsOf(decisions);
  const closedBy = new Map(closings.toReversed().map(({ decision, idx }) => [decision, idx]));
  const erasedEnvelopes: Owners = new Map();
  for (const erasure of unique(closings.map(({ idx }) => idx))) {
    for (const { index, entries } of (await log.erasure(erasure)).decisions)
      for (const { kind, digest } of closedBy.has(index) ? entries : [])
        if (kind === 'action-envelope') erasedEnvelopes.set(lookupText(digest), index);
    await yieldToRequests();
  }
  return { ids: [...ids.keys()], rows: await under.entries(ids, erasedEnvelopes), closedBy };
}
