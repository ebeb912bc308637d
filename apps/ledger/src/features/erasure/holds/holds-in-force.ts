import type { Hold } from '#api';
import { digestOf } from '#hacp';
import { owners, type DecisionLink } from '#rules';

/** Something that a hold can be placed on. It holds only a digest, so it may outlast the Decision's erasure. */
export type HoldTarget = `${'decision' | 'principal'} ${string}`;

export const decisionTarget = (id: string): HoldTarget => `decision ${digestOf(id)}`;
export const principalTarget = (id: string): HoldTarget => `principal ${digestOf(id)}`;

/** From the digests of a Decision's id and owners. A hold on a principal covers an organization's Decisions too. */
export const holdTargetsFrom = (id: string, owners: readonly string[]): HoldTarget[] => [
  `decision ${id}`,
  ...owners.map((owner): HoldTarget => `principal ${owner}`),
];

export const holdTargetsOf = (decision: DecisionLink): HoldTarget[] =>
  holdTargetsFrom(digestOf(decision.id), owners(decision).map(digestOf));

/** The holds that were in force at one moment. */
export class HoldsInForce {
  private readonly byTarget = new Map<HoldTarget, Hold>();

  constructor(readonly all: readonly Hold[]) {
    for (const hold of all) {
      if (hold.decision !== undefined) this.byTarget.set(decisionTarget(hold.decision), hold);
      if (hold.principal !== undefined) this.byTarget.set(principalTarget(hold.principal), hold);
    }
  }

  /** A hold on any of these targets. */
  on(targets: readonly HoldTarget[]): Hold | undefined {
    return targets.map((target) => this.byTarget.get(target)).find((hold) => hold !== undefined);
  }
}

export const underHold = ({ id, placed }: Hold): string => `under the legal hold ${id}: ${placed.reason}`;
