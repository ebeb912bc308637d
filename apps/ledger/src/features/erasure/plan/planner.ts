import { Injectable } from '@nestjs/common';
import { ERASURE_LIMITS, notFound, type ErasureRequest } from '#api';
import { quote, Refusal } from '#hacp';
import { Ledger, type ConfirmedView } from '../../../core/index.js';
import { Findings } from '../../findings/index.js';
import { HoldStore } from '../holds/hold-store.js';
import { readDespiteErasures } from '../read-despite-erasures.js';
import { ofPrincipal, olderThan, type Candidates } from './candidates.js';
import { CitedSessions } from './cited-sessions.js';
import { erasedDecisionsAt } from './erased-decisions.js';
import { Planning } from './planning.js';
import type { Plan } from './plan.js';

/** What to erase: what a request names, or the Decisions at some indexes. */
export type Selector = Pick<ErasureRequest, 'decision' | 'principal' | 'before'> & { indexes?: number[] };

export interface PlanOptions {
  signal?: AbortSignal;
  /** Go on after this index, which is an earlier plan's `next`. */
  cursor?: number;
  /** Stop once this many entries are planned. */
  maxEntries?: number;
}

/** Works out what an erasure would take and leave. It changes nothing. */
@Injectable()
export class Planner {
  constructor(
    private readonly ledger: Ledger,
    private readonly holds: HoldStore,
    private readonly cited: CitedSessions,
    private readonly findings: Findings,
  ) {}

  plan(selector: Selector, options: PlanOptions = {}): Promise<Plan> {
    const { signal, maxEntries = ERASURE_LIMITS.entriesPerRequest } = options;
    return readDespiteErasures(this.ledger, async (view) => {
      const before = selector.before === undefined ? undefined : Date.parse(selector.before);
      if (before !== undefined && before > view.now)
        throw new Refusal(
          'BAD_BODY',
          `before: that is in the future; the ledger's time is ${new Date(view.now).toISOString()}`,
        );
      const { cited, findings } = this;
      const planning = new Planning(view, {
        holds: await this.holds.inForce(),
        cited,
        findings,
        before,
        signal,
      });
      for await (const candidates of candidatesOf(view, selector, options)) {
        planning.plan.hasCandidates = true;
        await planning.add(candidates);
        if (planning.entries < maxEntries && planning.plan.chains.length < ERASURE_LIMITS.decisionsPerRequest)
          continue;
        planning.plan.next = candidates.last;
        break;
      }
      return planning.finish();
    });
  }
}

async function* candidatesOf(
  { snapshot }: ConfirmedView,
  { decision, principal, before, indexes }: Selector,
  scan: PlanOptions,
): AsyncGenerator<Candidates> {
  if (principal !== undefined) yield* ofPrincipal(snapshot, principal, scan);
  else if (before !== undefined) yield* olderThan(snapshot, before, scan);
  else if (decision === undefined) yield { recorded: indexes ?? [] };
  else {
    const link = (await snapshot.facts.links([decision])).get(decision);
    if (link?.kind === 'mandate')
      throw notADecision(decision, `erase its Decision, ${quote(link.decisionRef)}`);
    if (link) {
      yield { recorded: [link.index] };
      return;
    }
    const found = (await snapshot.erasures.ofIds([decision])).get(decision);
    if (!found) throw notFound('the Decision');
    if (found.index !== found.decision) throw notADecision(decision, 'it is erased already');
    const erased = await erasedDecisionsAt(snapshot, [found.index]);
    yield { recorded: [], erased: erased.map((each) => ({ ...each, id: decision })) };
  }
}

const notADecision = (id: string, advice: string): Refusal =>
  new Refusal('BAD_BODY', `${quote(id)} is a Mandate: ${advice}`);
