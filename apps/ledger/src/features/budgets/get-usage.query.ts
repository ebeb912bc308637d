import { Query, QueryHandler, type IQueryHandler } from '@nestjs/cqrs';
import { notFound } from '#api';
import type { Decision, Mandate } from '#hacp';
import { factName, idErased } from '#kinds';
import { decisionIdOf, linksOf, owners, usageOf, type Chain, type Usage } from '#rules';
import type { Caller } from '#service';
import { partiesReading } from '../../access/index.js';
import { Delegations, Ledger, type IndexedLink, type Snapshot } from '../../core/index.js';
import { readingCaller } from './reading-caller.js';

export class GetUsage extends Query<Usage> {
  constructor(
    readonly id: string,
    readonly caller: Caller,
  ) {
    super();
  }
}

@QueryHandler(GetUsage)
export class GetUsageHandler implements IQueryHandler<GetUsage> {
  constructor(private readonly ledger: Ledger) {}

  async execute({ id, caller }: GetUsage): Promise<Usage> {
    const reader = readingCaller(caller);
    return this.ledger.read(async ({ snapshot }) => {
      const chain = (await snapshot.facts.chains([id]))(id);
      const link = linksOf(chain).find((each) => each.id === id);
      const parties = await partiesReading(snapshot, reader, id);
      // Its sums go before its links do, so they are no longer true once its Decision is closed.
      const isErased =
        (await snapshot.erasures.ofIds([id, ...chain.decisions.map((each) => each.id)])).size > 0;
      if (isErased && !parties) throw idErased(id);
      if (isErased || !link || (parties && !(await maySeeUsage(snapshot, parties, link, chain))))
        throw notFound('the Mandate or Decision');

      const [event] = await snapshot.events([link.index]);
      const facts = await snapshot.budgetFacts([factName.used(link.index)]);
      return usageOf((event?.entry.record as Decision | Mandate).constraints, facts.usedUnder(link.index));
    });
  }
}

/** Its Decision's owners may, and whoever holds it or a Mandate above it. Being in a Mandate's audience gives nothing. */
async function maySeeUsage(
  snapshot: Snapshot,
  parties: readonly string[],
  link: IndexedLink,
  { decisions, mandates }: Chain<IndexedLink>,
): Promise<boolean> {
  const decision = decisions.find(({ id }) => id === decisionIdOf(link));
  if (decision && owners(decision).some((owner) => parties.includes(owner))) return true;
  if (!mandates.some(({ subject }) => parties.includes(subject))) return false;
  // Anyone can sign a Mandate that names themselves.
  return !(await new Delegations(snapshot).among([link]).next()).done;
}
