import { Command, CommandHandler, type ICommandHandler } from '@nestjs/cqrs';
import type { HoldRequest, PlacedHold } from '#api';
import { quote, Refusal } from '#hacp';
import { filtersOf, Ledger, type Snapshot } from '../../../core/index.js';
import { ErasureQueue } from '../queue/erasure-queue.js';
import { HoldStore } from './hold-store.js';

export class PlaceHold extends Command<PlacedHold> {
  constructor(
    readonly request: HoldRequest,
    readonly by: string,
  ) {
    super();
  }
}

@CommandHandler(PlaceHold)
export class PlaceHoldHandler implements ICommandHandler<PlaceHold> {
  constructor(
    private readonly holds: HoldStore,
    private readonly queue: ErasureQueue,
    private readonly ledger: Ledger,
  ) {}

  async execute({ request, by }: PlaceHold): Promise<PlacedHold> {
    await this.ledger.read(({ snapshot }) => refuseMandate(snapshot, request));
    const hold = await this.holds.add(request, by);
    // A step that has begun may not have seen the hold, and another replica may be about to log it.
    await this.queue.finishBegun();
    // This fails on stores that `migrate-store` has fenced meanwhile, whose copy may lack the hold.
    return { ...hold, covers: await this.ledger.read(({ snapshot }) => coverOf(snapshot, request)) };
  }
}

/** Such a hold would protect nothing. */
async function refuseMandate({ facts }: Snapshot, { decision }: HoldRequest): Promise<void> {
  const link = decision === undefined ? undefined : (await facts.links([decision])).get(decision);
  if (link?.kind !== 'mandate') return;
  throw new Refusal(
    'BAD_BODY',
    `${quote(link.id)} is a Mandate: hold its Decision, ${quote(link.decisionRef)}`,
  );
}

async function coverOf(
  snapshot: Snapshot,
  { decision, principal }: HoldRequest,
): Promise<PlacedHold['covers']> {
  if (decision !== undefined) {
    if ((await snapshot.erasures.ofIds([decision])).has(decision)) return 'erased';
    return (await snapshot.facts.links([decision])).size > 0 ? 'records' : 'nothing';
  }
  const first = await (await snapshot.search()).scan(filtersOf({ principal }), { rowsPerQuery: 1 }).next();
  return first.done ? 'nothing' : 'records';
}
