import type { Budgets, Share, Sums } from '#audit';
import type { FindingCommit } from '../../../core/index.js';

type Row = FindingCommit['budgets'][number];

/** A Decision or Mandate has sums. An ALLOW or a reservation has a share for each link, by that link's index. */
interface State {
  sums?: Sums;
  shares?: [number, Share][];
}

export function rowOf(idx: number, { sums, shares }: Budgets): Row {
  const own = shares.get(idx);
  const state: State = { sums: sums.get(idx), shares: own && [...own] };
  return {
    idx,
    state: JSON.stringify(state, (_, value: unknown) => (typeof value === 'bigint' ? String(value) : value)),
  };
}

export function restoreRow({ idx, state }: Row, budgets: Budgets): void {
  const { sums, shares } = JSON.parse(state, (_, value: unknown) =>
    typeof value === 'string' && /^\d+$/.test(value) ? BigInt(value) : value,
  ) as State;
  if (sums) budgets.sums.set(idx, sums);
  if (shares) budgets.shares.set(idx, new Map(shares));
}
