import { listed } from '#audit';
import { quote } from '#hacp';
import { unique } from '#rules';
import type { Erased } from './bundle-erasures.js';
import type { BundleSummary, Uncompared } from './bundle-report.js';
import { counted } from './plural.js';

const entries = (count: number): string => counted(count, 'entry', 'entries');

/** Whether records that the query may select are erased, and so were neither judged nor compared. */
export const lacksErased = ({ erased, checks }: Pick<BundleSummary, 'erased' | 'checks'>): boolean =>
  erased !== undefined || (checks.against?.erased?.mayMatch ?? 0) > 0;

/** How much is erased, for a verdict's one line. */
export function describeExtent({ entries: count }: Erased, wholeLog: boolean): string {
  if (count === 0) return 'entries that it may select are erased';
  const verb = count === 1 ? 'is' : 'are';
  return `${entries(count)}${wholeLog ? '' : ' that it may select'} ${verb} erased`;
}

/** What is erased, when and why. */
export function describeErased({ entries: count, counts, decisions, violations, erasures }: Erased): string {
  const when = erasures.map(({ index, recordedAt }) => `entry ${index} at ${recordedAt}`);
  const by =
    when.length > 2 ? `${entries(when.length)}, from ${when[0]} to ${when.at(-1)}` : when.join(' and ');
  if (count === 0)
    return `by ${by}. The exporter's token may not read how much was erased, or whether that held violations`;
  const kinds = Object.entries(counts).map(([kind, n]) => `${n.toLocaleString('en')} ${kind}`);
  const reasons = unique(erasures.flatMap(({ reason }) => reason ?? [])).map((reason) => quote(reason));
  return [
    `${entries(count)} (${kinds.join(', ')}) under ${counted(decisions, 'Decision')}, by ${by}, for ${listed(reasons)}.`,
    `It is the ledger's word that they held ${counted(violations, 'violation')}, and that none of them bears on what is left`,
  ].join(' ');
}

/** For a bundle that was compared with a whole log of this size, from which entries are erased. */
export const describeUncompared = ({ mayMatch, others }: Uncompared, size: number): string =>
  mayMatch > 0
    ? `not proved complete: the whole log at size ${size} has ${entries(mayMatch)} erased that it may select and does not show`
    : `proved complete against the whole log at size ${size}, on the ledger's word that it selects none of ${counted(others, 'erased entry', 'erased entries')}`;
