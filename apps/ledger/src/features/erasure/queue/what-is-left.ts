import { erasableUnder, type ConfirmedView, type Erasable } from '../../../core/index.js';
import type { Findings } from '../../findings/index.js';
import { indexesIn } from '../index-runs.js';
import { canStayBehind } from '../plan/plan.js';
import type { Step } from './step.js';

type ConfirmedChain = Step['chains'][number];

/** Of the confirmed entries, those that are still there and can still go, with the violations to declare. */
export async function whatIsLeft(
  view: ConfirmedView,
  chains: readonly ConfirmedChain[],
  findings: Findings,
): Promise<{ erasable: Erasable; violations: number }[]> {
  const found = await erasableUnder(
    view,
    chains.map(({ decision }) => decision),
  );
  const byDecision = new Map(found.map((erasable) => [erasable.decision, erasable]));
  const going = chains.flatMap((chain) => {
    const erasable = byDecision.get(chain.decision);
    return erasable && !erasable.refusal ? (restOf(chain, erasable) ?? []) : [];
  });
  // A new Mandate under any Decision that was asked about stops the erasure, so those that stay must not be among them.
  if (going.length > 0 && going.length < chains.length)
    return whatIsLeft(
      view,
      going.map(({ chain }) => chain),
      findings,
    );

  const left = [];
  for (const { chain, erasable, entries, isBegun } of going) {
    // Nothing under a closed Decision is judged, so the entry that closes it also counts what came after the plan.
    const all = erasable.entries.map(({ index }) => index);
    const planned = isBegun ? 0 : chain.violations;
    const violations =
      erasable.closedBy === undefined ? await findings.violationsAmong(view.snapshot, all) : planned;
    left.push({ erasable: { ...erasable, entries }, violations });
  }
  return left;
}

/** A chain that has gained a record that cannot stay behind is left whole, unless its erasure has begun. */
function restOf(chain: ConfirmedChain, erasable: Erasable) {
  const confirmed = new Set(indexesIn(chain.entries));
  const left = erasable.entries.filter(({ index }) => confirmed.has(index)).length;
  const entries = erasable.entries.filter(({ index, kind }) => confirmed.has(index) || !canStayBehind(kind));
  const isBegun = erasable.closedBy !== undefined && left < confirmed.size;
  return left === 0 || (entries.length > left && !isBegun)
    ? undefined
    : { chain, erasable, entries, isBegun };
}
