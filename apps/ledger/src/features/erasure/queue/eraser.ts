import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { CommandBus, EventBus } from '@nestjs/cqrs';
import { Refusal } from '#hacp';
import { Ledger } from '../../../core/index.js';
import { Sessions } from '../../coop/index.js';
import { Findings } from '../../findings/index.js';
import { Administer, OperatorEntryLogged } from '../../registry/index.js';
import { heldEntries } from '../holds/held-entries.js';
import { HoldStore } from '../holds/hold-store.js';
import { indexesIn, runsOf } from '../index-runs.js';
import { CitedSessions, heldBecause, sharedBecause } from '../plan/cited-sessions.js';
import { readDespiteErasures } from '../read-despite-erasures.js';
import type { Step } from './step.js';
import { whatIsLeft } from './what-is-left.js';

/** How often a step is tried in a row, if neither this replica nor another gets any further with it. */
const MAX_ATTEMPTS = 10;
const RETRY_MS = 100;

/** Carries out one step of a confirmed erasure. Doing it again is harmless. */
@Injectable()
export class Eraser {
  constructor(
    private readonly ledger: Ledger,
    private readonly holds: HoldStore,
    private readonly cited: CitedSessions,
    private readonly sessions: Sessions,
    private readonly findings: Findings,
    private readonly commands: CommandBus,
    private readonly events: EventBus,
  ) {}

  /** The step, less what a hold covers now, and less the sessions of Decisions that have stayed after all. */
  async withoutHeld(step: Step): Promise<Step> {
    const holds = await this.holds.inForce();
    return readDespiteErasures(this.ledger, async ({ snapshot }) => {
      const free: Step = { ...step, chains: [], sessions: [] };
      for (const chain of step.chains.filter(({ targets }) => !holds.on(targets))) {
        const indexes = indexesIn(chain.entries);
        const held = await heldEntries(snapshot, indexes, holds);
        free.chains.push({ ...chain, entries: runsOf(indexes.filter((index) => !held.has(index))) });
      }
      for (const each of step.sessions.filter(({ targets }) => !holds.on(targets))) {
        const session =
          each.isNamed && holds.all.length === 0 ? undefined : await this.cited.load(snapshot, each.digest);
        const stays = session && (heldBecause(session, holds) ?? (!each.isNamed && sharedBecause(session)));
        if (!stays) free.sessions.push(each);
      }
      return free;
    });
  }

  async erase(step: Step): Promise<void> {
    if (step.chains.length > 0) await this.eraseChains(step);
    if (step.sessions.length > 0) await this.eraseSessions(step);
  }

  private async eraseChains(step: Step): Promise<void> {
    const { reason, submitter } = step;
    for (let [attempt, fewest] = [1, Infinity]; ; attempt++) {
      const chains = await readDespiteErasures(this.ledger, (view) =>
        whatIsLeft(view, step.chains, this.findings),
      );
      const left = chains.reduce((sum, { erasable }) => sum + erasable.entries.length, 0);
      if (left === 0) return;
      if (left < fewest) [attempt, fewest] = [1, left];
      try {
        for await (const { index } of this.ledger.erase({ reason, submitter, chains })) {
          this.events.publish(new OperatorEntryLogged('erasure', index, submitter));
          await this.findings.keepPace(index);
        }
        return;
      } catch (error) {
        const hasLogMoved =
          error instanceof Refusal && ['ERASURE_OUTDATED', 'CHAIN_LIVE'].includes(error.code);
        if (!hasLogMoved || attempt === MAX_ATTEMPTS) throw error;
        await sleep(RETRY_MS);
      }
    }
  }

  private async eraseSessions({ sessions, submitter }: Step): Promise<void> {
    const digests = sessions.map(({ digest }) => digest);
    const log = (session: string) =>
      this.commands.execute(new Administer({ kind: 'coop-erasure', record: { session } }, submitter));
    await Promise.all(digests.map(log));
    // A crash here leaves the keys in place. The logged erasures already bar their use, and the next start destroys them.
    await this.sessions.destroyKeys(digests);
  }
}
