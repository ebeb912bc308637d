import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Unavailable, type Kept } from '#api';
import { yieldToRequests } from '#scheduling';
import { Problems } from '#service';
import { slices } from '#sql';
import { Ledger, type Snapshot } from '../../core/index.js';
import { HoldStore } from './holds/hold-store.js';
import { underHold, type HoldTarget } from './holds/holds-in-force.js';
import type { Plan, PlannedChain } from './plan/plan.js';
import { ErasureQueue } from './queue/erasure-queue.js';
import { stepsOf } from './queue/step.js';

/** How long a request waits for the overwriting. It goes on in the background in any case. */
const MAX_WAIT_MS = 60_000;
const POLL_MS = 50;

/** Carries out plans, and finds out from the log what came of them. */
@Injectable()
export class Erasures {
  constructor(
    private readonly ledger: Ledger,
    private readonly queue: ErasureQueue,
    private readonly holds: HoldStore,
    private readonly problems: Problems,
  ) {}

  /** Gives the indexes of the erasure entries, and leaves in the plan only what did go. */
  async carryOut(plan: Plan, reason: string, submitter: string): Promise<number[]> {
    const ids = await this.queue.add(stepsOf(plan, reason, submitter));
    await this.queue.finish(ids).catch((error: unknown) => {
      throw new Unavailable(
        'ERASURE_UNFINISHED',
        `the erasure is confirmed, and the ledger goes on with it by itself. It stopped because ${this.problems.log(error).detail}`,
      );
    });
    const snapshot = await this.ledger.read(({ snapshot }) => snapshot);
    const logged = await this.narrowToWhatWent(plan, snapshot);
    const declared = await violationsDeclaredIn(snapshot, logged);
    for (const chain of plan.chains) chain.violations = declared.get(chain.decision) ?? 0;
    return logged;
  }

  /** Waits a while for these erasure entries' bodies to be overwritten, and says whether they are. */
  async completed(
    logged: readonly number[],
    signal?: AbortSignal,
    maxWaitMs = MAX_WAIT_MS,
  ): Promise<boolean> {
    for (const end = performance.now() + maxWaitMs; ; await sleep(POLL_MS)) {
      const { before, needsMigration } = await this.ledger.erasureProgress();
      if (before > (logged.at(-1) ?? -1)) return !needsMigration;
      if (performance.now() > end || signal?.aborted) return false;
    }
  }

  private async narrowToWhatWent(plan: Plan, { facts }: Snapshot): Promise<number[]> {
    const holds = await this.holds.inForce();
    const why = (targets: HoldTarget[], otherwise: Kept): Kept => {
      const hold = holds.on(targets);
      return hold ? { ...otherwise, reason: 'HELD', detail: `it is ${underHold(hold)}` } : otherwise;
    };
    const erasureOf = new Map<number, number>();
    for (const some of slices(
      plan.chains.flatMap(({ entries }) => entries),
      1024,
    )) {
      for (const { idx, erasure } of await facts.entries(some.map(({ index }) => index)))
        if (erasure) erasureOf.set(idx, erasure);
      await yieldToRequests();
    }
    plan.chains = plan.chains.flatMap((chain): PlannedChain[] => {
      const entries = chain.entries.filter(({ index }) => erasureOf.has(index));
      const left = chain.entries.length - entries.length;
      if (left > 0) plan.keep(why(chain.targets, { ...CHANGED, decision: chain.id, entries: left }));
      return entries.length > 0 ? [{ ...chain, entries }] : [];
    });
    const erased = await facts.erasedSessions(plan.sessions.map(({ digest }) => digest));
    for (const { digest, id, targets } of plan.sessions)
      if (!erased.has(digest)) plan.keep(why(targets, { ...CHANGED, session: id }));
    plan.sessions = plan.sessions.filter(({ digest }) => erased.has(digest));
    return [...new Set(erasureOf.values())].sort((a, b) => a - b);
  }
}

/** By the index of each Decision that these erasure entries name. */
async function violationsDeclaredIn(snapshot: Snapshot, erasures: number[]): Promise<Map<number, number>> {
  const declared = new Map<number, number>();
  // Another replica may have logged one since the snapshot, which cannot read it.
  for (const erasure of erasures.filter((index) => index < snapshot.size)) {
    for (const { index, violations } of (await snapshot.erasure(erasure)).decisions)
      declared.set(index, (declared.get(index) ?? 0) + violations);
    await yieldToRequests();
  }
  return declared;
}

const CHANGED: Kept = { reason: 'CHANGED', detail: 'a new record or hold got there first' };
